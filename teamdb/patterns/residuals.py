"""Expected counts and adjusted residuals for transitions.

Each recording is fitted on its own, so teams that differ in who talks make no pattern between them. Expected counts and
variances are then summed over recordings, as in a Mantel-Haenszel test.
"""

from collections import defaultdict
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

COLUMNS = ["source", "target", "count", "probability", "expected", "z", "yules_q", "reason"]

_NO_VARIANCE = 1e-4


def fit(counts: np.ndarray, *, repeats: bool) -> tuple[np.ndarray, np.ndarray]:
    """A square table's expected counts under independence, flattened, and a factor F of their covariance.

    Without `repeats` the diagonal is impossible, and the model is quasi-independence. The covariance of the counts,
    given the margins, is diag(expected) - F F'. For one cell that is e (1 - h), with h its leverage.
    """
    size = len(counts)
    possible = (counts.sum(1, keepdims=True) > 0) & (counts.sum(0) > 0) & (repeats | ~np.eye(size, dtype=bool))
    row, column = np.nonzero(possible)
    design, observed = np.hstack([np.eye(size)[row], np.eye(size)[column]]), counts[possible]
    log_fitted = np.log(counts.sum(1)[row] * counts.sum(0)[column] / counts.sum())
    # Newton's method reaches the fit that iterative proportional fitting does, and quickly where a cell tends to zero.
    for _ in range(50):
        fitted = np.exp(log_fitted)
        information = design.T @ (design * fitted[:, None])
        if np.abs(shortfall := design.T @ (observed - fitted)).max() < 1e-7:
            break
        log_fitted += np.clip(design @ np.linalg.lstsq(information, shortfall)[0], -2, 2)
    values, axes = np.linalg.eigh(information)
    kept = values > 1e-10 * values.max()
    expected, factor = np.zeros(size * size), np.zeros((size * size, kept.sum()))
    expected[possible.ravel()] = fitted
    factor[possible.ravel()] = (design * fitted[:, None]) @ (axes[:, kept] / np.sqrt(values[kept]))
    return expected, factor


def transitions(rows: list[dict[str, Any]], *, repeats: bool) -> pd.DataFrame:
    """From counts by `recording`, `source` and `target` to one row for each possible pair.

    Rows may give the `source_member` and `target_member` behind their labels, so that two nurses can follow each other
    although no one follows themselves, and a `stratum` to fit within a recording.
    """
    strata = defaultdict(list)
    for row in rows:
        strata[row.get("recording"), row.get("stratum")].append(row)
    totals: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros(5))
    for own in strata.values():
        labels = {row.get(f"{side}_member", row[side]): row[side] for row in own for side in ("source", "target")}
        index = {unit: at for at, unit in enumerate(labels)}
        counts = np.zeros((len(labels), len(labels)))
        for row in own:
            counts[tuple(index[row.get(f"{side}_member", row[side])] for side in ("source", "target"))] += row["count"]
        expected, factor = fit(counts, repeats=repeats)
        # For the 2 x 2 table around each cell, bc / N and ad / N: the terms of the Mantel-Haenszel odds ratio.
        differing = (counts.sum(1, keepdims=True) - counts) * (counts.sum(0) - counts) / counts.sum()
        agreeing = differing + counts - expected.reshape(counts.shape)
        cells = defaultdict(list)
        for at, (source, target) in enumerate(product(labels, repeat=2)):
            if repeats or source != target:
                cells[labels[source], labels[target]].append(at)
        for pair, where in cells.items():
            mean = expected[where].sum()
            variance = mean - np.square(factor[where].sum(0)).sum()
            count, agree, differ = (table.ravel()[where].sum() for table in (counts, agreeing, differing))
            totals[pair] += count, mean, variance, agree, differ

    table = pd.DataFrame(
        [(*pair, *sums) for pair, sums in totals.items()],
        columns=[*COLUMNS[:3], "expected", "variance", "agree", "differ"],
    )
    count, testable = table["count"], table["variance"] > _NO_VARIANCE
    table = table.assign(
        count=count.astype(int),
        probability=count / count.groupby(table["source"]).transform("sum"),
        expected=table["expected"].round(6),
        z=((count - table["expected"]) / table["variance"].where(testable) ** 0.5).round(6) + 0.0,
        yules_q=((table["agree"] - table["differ"]) / (table["agree"] + table["differ"])).where(testable).round(6),
        reason=np.where(testable, None, "the totals allow no other count"),  # type: ignore[call-overload]
    )
    table = table.sort_values(["count", "source", "target"], ascending=[False, True, True], ignore_index=True)
    # Yule's Q counts the diagonal among the alternatives, so it misleads where that is impossible.
    return table[[name for name in COLUMNS if repeats or name != "yules_q"]]
