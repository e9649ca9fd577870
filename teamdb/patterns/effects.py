"""Testing many measures for a difference between two groups of rated spans, with the team as the unit."""

import numpy as np
import pandas as pd
from scipy import stats

from teamdb.permutations import ALPHA, PERMUTATIONS, moved_rows

MIN_TEAMS = 4


def effects(
    values: np.ndarray, groups: np.ndarray, teams: np.ndarray, recordings: np.ndarray, permutations: int = PERMUTATIONS
) -> pd.DataFrame:
    """A row for each `group` and `measure`, from values [spans, measures] with NaN, and groups [groups, spans] of bool.

    `d` is the difference between the group and the rest in pooled SDs, `low` to `high` is its 95% interval by a
    jackknife over teams, `p_value` comes from moving whole teams' labels, and `q_value` is its Benjamini-Hochberg
    correction over all rows. Measures that are constant, or that too few teams have, are left out.
    """
    names, team = np.unique(teams, return_inverse=True)
    of_team = (team == np.arange(len(names))[:, None]).astype(float)
    known, filled = (~np.isnan(values)).astype(float), np.nan_to_num(values)
    has = of_team @ known > 0
    mean = filled.sum(0) / np.maximum(known.sum(0), 1)
    centred = (filled - mean) * known
    varies = np.square(centred).sum(0) > 1e-18 * (1 + np.square(filled).sum(0))

    def separation(inside: np.ndarray) -> np.ndarray:
        """The size of the difference in means, scaled so that splits of unequal sizes compare fairly."""
        count, total = inside @ known, known.sum(0)
        return np.abs(inside @ centred) / np.sqrt(np.maximum(count * (total - count), 1))

    observed = separation(groups.astype(float))
    reached = np.ones_like(observed)
    for rows in moved_rows(teams, recordings, permutations):
        for at, inside in enumerate(groups.astype(float)):
            reached[at] += (separation(inside[rows]) >= observed[at] * (1 - 1e-9)).sum(0)

    tables = []
    for at, inside in enumerate(groups):
        # The first row of weights keeps every team, and each other row leaves one out.
        inner, outer, d = _standardized(centred, known, inside, np.vstack([np.ones(len(team)), 1 - of_team]))
        count = has.sum(0)
        with np.errstate(invalid="ignore", divide="ignore"):
            left_out = np.where(has, d[1:], 0)
            spread = (np.square(left_out - left_out.sum(0) / count) * has).sum(0)
            margin = stats.t.ppf(1 - ALPHA / 2, count - 1) * np.sqrt(spread * (count - 1) / count)
        table = {"group": at, "measure": np.arange(len(mean)), "mean": inner[0] + mean, "rest_mean": outer[0] + mean}
        table |= {"d": d[0], "low": d[0] - margin, "high": d[0] + margin, "p_value": reached[at] / (permutations + 1)}
        testable = varies & (count >= MIN_TEAMS) & ~np.isnan(inner[0] + outer[0])
        tables.append(pd.DataFrame({**table, "teams": count, "spans": known.sum(0).astype(int)})[testable])
    found = pd.concat(tables, ignore_index=True).replace([np.inf, -np.inf], np.nan)
    q_values = stats.false_discovery_control(found["p_value"]) if len(found) else np.zeros(0)
    return found.assign(q_value=q_values, found=q_values <= ALPHA)


def _standardized(
    values: np.ndarray, known: np.ndarray, inside: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row of `weights`: the mean inside, the mean outside, and Cohen's d."""
    sums = [[(weights * side) @ moment for moment in (known, values, np.square(values))] for side in (inside, ~inside)]
    with np.errstate(invalid="ignore", divide="ignore"):
        inner, outer = (total / count for count, total, _ in sums)
        squares = sum(square - np.square(total) / count for count, total, square in sums)
        variance = np.where(squares > 1e-12 * (sums[0][2] + sums[1][2]), squares, 0) / (sums[0][0] + sums[1][0] - 2)
        return inner, outer, (inner - outer) / np.sqrt(variance)
