"""Expected counts and adjusted residuals for transitions.

Each recording is fitted on its own, so teams that differ in who talks make no pattern between them. Expected counts and
variances are then summed over recordings, as in a Mantel-Haenszel test.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

COLUMNS = ["source", "target", "count", "probability", "expected", "z", "yules_q", "reason"]

# What is added up over recordings for each pair of labels. The last two are the terms of the odds ratio.
_SUMS = ["count", "expected", "variance", "concordant", "discordant"]
_NO_VARIANCE = 1e-4
_NEWTON_STEPS = 50

Pair = tuple[str, str]


def fit(counts: np.ndarray, *, repeats: bool) -> tuple[np.ndarray, np.ndarray]:
    """A square table's expected counts under independence, flattened, and a factor F of their covariance.

    Without `repeats` the diagonal is impossible, and the model is quasi-independence. The covariance of the counts,
    given the margins, is diag(expected) - F F'. For one cell that is e (1 - h), with h its leverage.
    """
    size = len(counts)
    source_totals = counts.sum(1)
    target_totals = counts.sum(0)
    possible = np.outer(source_totals > 0, target_totals > 0)  # [size, size]
    if not repeats:
        np.fill_diagonal(possible, False)
    sources, targets = np.nonzero(possible)  # [possible cells] each
    design = np.hstack([np.eye(size)[sources], np.eye(size)[targets]])  # [possible cells, 2 * size]
    independent = source_totals[sources] * target_totals[targets] / counts.sum()
    fitted, information = _match_margins(design, counts[possible], independent)

    # The margins are not all free, so the information matrix is inverted only along the axes that it has.
    eigenvalues, axes = np.linalg.eigh(information)
    is_free = eigenvalues > 1e-10 * eigenvalues.max()
    inverse_root = axes[:, is_free] / np.sqrt(eigenvalues[is_free])  # [2 * size, free margins]

    expected = np.zeros(size * size)
    expected[possible.ravel()] = fitted
    factor = np.zeros((size * size, is_free.sum()))
    factor[possible.ravel()] = (design * fitted[:, None]) @ inverse_root
    return expected, factor


def _match_margins(design: np.ndarray, observed: np.ndarray, first_guess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log-linear fit [cells] that has the observed margins, and its information matrix.

    Newton's method reaches the fit that iterative proportional fitting does, and quickly where a cell tends to zero.
    """
    log_fitted = np.log(first_guess)
    for _ in range(_NEWTON_STEPS):
        fitted = np.exp(log_fitted)
        information = design.T @ (design * fitted[:, None])
        shortfall = design.T @ (observed - fitted)
        if np.abs(shortfall).max() < 1e-7:
            break
        step = design @ np.linalg.lstsq(information, shortfall)[0]
        log_fitted += np.clip(step, -2, 2)
    return fitted, information


def transitions(rows: list[dict[str, Any]], *, repeats: bool) -> pd.DataFrame:
    """From counts by `recording`, `source` and `target` to one row for each possible pair.

    Rows may give the `source_member` and `target_member` behind their labels, so that two nurses can follow each other
    although no one follows themselves, and a `stratum` to fit within a recording.
    """
    strata = defaultdict(list)
    for row in rows:
        strata[row.get("recording"), row.get("stratum")].append(row)
    totals: dict[Pair, np.ndarray] = defaultdict(lambda: np.zeros(len(_SUMS)))
    for stratum in strata.values():
        for pair, sums in _sums_by_pair(stratum, repeats=repeats):
            totals[pair] += sums

    table = pd.DataFrame([(*pair, *sums) for pair, sums in totals.items()], columns=["source", "target", *_SUMS])
    table = _tested(table).sort_values(["count", "source", "target"], ascending=[False, True, True], ignore_index=True)
    # Yule's Q counts the diagonal among the alternatives, so it misleads where that is impossible.
    return table[[name for name in COLUMNS if repeats or name != "yules_q"]]


def _sums_by_pair(rows: list[dict[str, Any]], *, repeats: bool) -> Iterator[tuple[Pair, list[float]]]:
    """One stratum's `_SUMS`. The fit is to its units, and the cells of units with the same labels are then added."""
    labels, counts = _square_table(rows)
    expected, factor = fit(counts, repeats=repeats)
    # For the 2 x 2 table around each cell, bc / N and ad / N: the terms of the Mantel-Haenszel odds ratio.
    discordant = (counts.sum(1, keepdims=True) - counts) * (counts.sum(0) - counts) / counts.sum()
    concordant = discordant + counts - expected.reshape(counts.shape)

    cells_by_pair = defaultdict(list)
    for cell, (source, target) in enumerate(product(range(len(labels)), repeat=2)):
        if repeats or source != target:
            cells_by_pair[labels[source], labels[target]].append(cell)
    for pair, cells in cells_by_pair.items():
        count = counts.ravel()[cells].sum()
        mean = expected[cells].sum()
        variance = mean - np.square(factor[cells].sum(0)).sum()
        yield pair, [count, mean, variance, concordant.ravel()[cells].sum(), discordant.ravel()[cells].sum()]


def _square_table(rows: list[dict[str, Any]]) -> tuple[list[str], np.ndarray]:
    """Each unit's label, and the counts [source units, target units]."""
    label_of = {_unit(row, side): row[side] for row in rows for side in ("source", "target")}
    position_of = {unit: position for position, unit in enumerate(label_of)}
    counts = np.zeros((len(label_of), len(label_of)))
    for row in rows:
        counts[position_of[_unit(row, "source")], position_of[_unit(row, "target")]] += row["count"]
    return list(label_of.values()), counts


def _unit(row: dict[str, Any], side: str) -> str:
    """The member behind a label, or where none is given the label itself."""
    return row.get(f"{side}_member", row[side])


def _tested(table: pd.DataFrame) -> pd.DataFrame:
    count = table["count"]
    is_testable = table["variance"] > _NO_VARIANCE
    z = (count - table["expected"]) / table["variance"].where(is_testable) ** 0.5
    yules_q = (table["concordant"] - table["discordant"]) / (table["concordant"] + table["discordant"])
    return table.assign(
        count=count.astype(int),
        probability=count / count.groupby(table["source"]).transform("sum"),
        expected=table["expected"].round(6),
        # Adding zero turns -0.0 into 0.0.
        z=z.round(6) + 0.0,
        yules_q=yules_q.where(is_testable).round(6),
        reason=np.where(is_testable, None, "the totals allow no other count"),  # type: ignore[call-overload]
    )
