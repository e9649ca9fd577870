"""Shuffling labels in a way that respects teams."""

from collections.abc import Iterator

import numpy as np

ALPHA = 0.05
PERMUTATIONS = 9_999


def moved_rows(teams: np.ndarray, recordings: np.ndarray, permutations: int) -> Iterator[np.ndarray]:
    """Batches of [permutations, rows]: for each row, the row whose label it takes. The shuffles are seeded.

    Labels move between whole teams, which tests a target that differs between teams, and between a team's recordings,
    which tests one that differs within them, such as a project's phase. Rows are never moved alone: neighbours are
    alike, which would pass for an effect. A recording takes its donor's labels in order, stretched to its own length.
    """
    _, first, recording, lengths = np.unique(recordings, return_index=True, return_inverse=True, return_counts=True)
    _, team, sizes = np.unique(teams[first], return_inverse=True, return_counts=True)
    rows = np.argsort(recording, kind="stable")
    row_starts, team_starts = np.cumsum(lengths) - lengths, np.cumsum(sizes) - sizes
    place = (np.argsort(rows) - row_starts[recording] + 0.5) / lengths[recording]
    seat = np.argsort(np.argsort(team, kind="stable")) - team_starts[team]

    random, at_once = np.random.default_rng(0), max(1, 2_000_000 // len(rows))
    for done in range(0, permutations, at_once):
        count = min(at_once, permutations - done)
        donor_team = np.argsort(random.random((count, len(sizes))))[:, team]
        shuffled = np.argsort(team + random.random((count, len(team))))
        donor = np.take_along_axis(shuffled, team_starts[donor_team] + seat % sizes[donor_team], 1)[:, recording]
        yield rows[row_starts[donor] + (place * lengths[donor]).astype(int)]
