"""How well raters agree."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from teamdb.store.graph import RecordingGraph
from teamdb.store.reading.catalog import Study

COLUMNS = ["target", "raters", "spans", "icc_single", "icc_mean", "agreeing"]


def icc(ratings: np.ndarray) -> tuple[float, float]:
    """ICC(2,1) and ICC(2,k) for [spans, raters], with NaN where a rater did not rate: absolute agreement.

    The variance components are by Henderson's first method, which sets three sums of squares equal to their
    expectations. On a complete table that gives Shrout and Fleiss's values, and where nobody rates twice the one-way
    ICC. k is the harmonic mean of the spans' numbers of raters.
    """
    rated = ~np.isnan(ratings)
    count = rated.sum()
    per_span = rated.sum(1)  # [span]
    per_rater = rated.sum(0)  # [rater]
    total_squares = np.nansum(np.square(ratings - np.nanmean(ratings)))
    within_span = _pooled_variance(ratings)  # raters + error
    within_rater = _pooled_variance(ratings.T)  # spans + error
    span_weight = np.square(per_span).sum() / count
    rater_weight = np.square(per_rater).sum() / count
    beyond_disagreement = total_squares - (count - rater_weight) * within_span - (rater_weight - 1) * within_rater
    between_spans = beyond_disagreement / (count + 1 - span_weight - rater_weight)
    with np.errstate(invalid="ignore", divide="ignore"):
        single = between_spans / (between_spans + within_span)
        mean = between_spans / (between_spans + within_span * np.mean(1 / per_span))
    return float(single), float(mean)


def _pooled_variance(table: np.ndarray) -> float:
    """The variance within rows, or 0 if no row has two values."""
    squares = np.nansum(np.square(table - np.nanmean(table, axis=1, keepdims=True)))
    return squares / max(np.count_nonzero(~np.isnan(table)) - len(table), 1)


def agreement(study: Study, graphs: Sequence[RecordingGraph]) -> pd.DataFrame:
    """A row for each target with several raters, over all the spans that two or more of them rated.

    Ratings have their ICC, for one rater and for the raters' mean. Classes have the share of spans with no dissent.
    """
    everything = pd.DataFrame({"recording": graph.name, **rating} for graph in graphs for rating in graph.ratings)
    if "rater" not in everything:
        return pd.DataFrame(columns=COLUMNS)
    rows = []
    for name, ratings in everything.dropna(subset="rater").groupby("target"):
        wide = ratings.pivot(index=["recording", "start_s", "end_s"], columns="rater", values="value")
        shared = wide[wide.count(axis=1) > 1].dropna(axis=1, how="all")
        if len(shared) < 2:
            continue
        row = {"target": name, "raters": shared.shape[1], "spans": len(shared)}
        if study.targets[str(name)].classes:
            row["agreeing"] = (shared.nunique(axis=1) == 1).mean()
        else:
            row["icc_single"], row["icc_mean"] = icc(shared.to_numpy(float))
        rows.append(row)
    return pd.DataFrame(rows, columns=COLUMNS)


def describe(row: dict) -> str:
    basis = f"{row['raters']} raters on {row['spans']} spans"
    if pd.notna(row["agreeing"]):
        return f"{row['target']}: {basis} all agree on {row['agreeing']:.0%}."
    return f"{row['target']}: ICC(2,1) {row['icc_single']:.2f} and ICC(2,k) {row['icc_mean']:.2f}, from {basis}."
