"""How early in a segment, and in a recording, a prediction has skill."""

from collections.abc import Callable, Iterable

import numpy as np

from teamdb.learn import scores
from teamdb.learn.protocol import Task, Trained
from teamdb.permutations import ALPHA

_PERMUTATIONS = 999


def skill_from(task: Task, trained: Trained, *, skill: bool) -> dict[str, float | None]:
    """The seconds from which out-of-fold predictions have skill: into a segment, and, where whole recordings are
    rated, into a recording. Lengths are tested from the longest down until one fails, which needs no correction."""
    graphs, (teams, recordings), truth = task.graphs, scores.units(task), scores.truth_of(task)
    of_whole = all(segment.whole for segment in graphs.segments)
    if not skill:
        return dict.fromkeys(["skill_from_s", "recording_skill_from_s"][: 1 + of_whole])
    windows = graphs.present.shape[1]
    prefixes = np.zeros((len(graphs), windows, trained.scores.shape[-1]), np.float32)
    for fold, ensemble in zip(trained.folds[:-1], trained.ensembles, strict=False):
        rows = task.rows(fold.held_out)
        prefixes[rows] = ensemble.prefix_scores(graphs.take(rows), task.target).numpy()

    def earliest(lengths: Iterable[int], predict: Callable[[int], np.ndarray], rows: np.ndarray) -> int | None:
        passed = None
        for length in sorted(lengths, reverse=True):
            own = predict(length)
            merit = lambda labels, own=own: scores.merit(task, own, labels)  # noqa: E731
            if scores.permutation_p(merit, truth[rows], teams[rows], recordings[rows], _PERMUTATIONS) > ALPHA:
                break
            passed = length
        return passed

    shorter = [length for length in _lengths(windows) if length < windows]
    in_segment = earliest(shorter, lambda length: prefixes[:, length - 1], np.arange(len(graphs))) or windows
    figures: dict[str, float | None] = {"skill_from_s": in_segment * graphs.window_s}
    if of_whole:
        names, first = np.unique(recordings, return_index=True)
        own = [prefixes[recordings == name] for name in names]
        # Past the shortest recording's end, some predictions would be hindsight.
        found = earliest(_lengths(windows * min(map(len, own))), lambda n: np.stack([so_far(r, n) for r in own]), first)
        figures["recording_skill_from_s"] = found and found * graphs.window_s
    return figures


def so_far(prefixes: np.ndarray, length: int) -> np.ndarray:
    """A recording's scores after `length` windows, from those of its segments' prefixes [segments, T, levels]."""
    full, rest = divmod(length, prefixes.shape[1])
    return (prefixes[:full, -1].sum(0) * prefixes.shape[1] + (rest and rest * prefixes[full, rest - 1])) / length


def _lengths(longest: int) -> set[int]:
    """
    >>> sorted(_lengths(24))
    [1, 2, 3, 4, 6, 8, 12, 16, 24]
    """
    return {n for power in range(longest.bit_length()) for n in (2**power, 3 * 2**power, longest) if n <= longest}
