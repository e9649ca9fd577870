"""How well raters agree."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from teamdb.store.catalog import Study
from teamdb.store.recordings import RecordingGraph

COLUMNS = ["target", "raters", "spans", "icc_single", "icc_mean", "agreeing"]


def icc(ratings: np.ndarray) -> tuple[float, float]:
    """Shrout and Fleiss's ICC(2,1) and ICC(2,k) for [spans, raters]: two-way random effects, absolute agreement."""
    spans, raters = ratings.shape
    between_spans = raters * ratings.mean(1).var(ddof=1)
    between_raters = spans * ratings.mean(0).var(ddof=1)
    residuals = ratings - ratings.mean(1, keepdims=True) - ratings.mean(0) + ratings.mean()
    error = np.square(residuals).sum() / (spans - 1) / (raters - 1)
    shift = (between_raters - error) / spans
    with np.errstate(invalid="ignore", divide="ignore"):
        single = (between_spans - error) / (between_spans + (raters - 1) * error + raters * shift)
        return float(single), float((between_spans - error) / (between_spans + shift))


def agreement(study: Study, graphs: Sequence[RecordingGraph]) -> pd.DataFrame:
    """A row for each target with several raters, over the spans that the largest set of them all rated.

    Ratings have their ICC, for one rater and for the raters' mean. Classes have the share of spans with no dissent.
    """
    everything = pd.DataFrame({"recording": graph.name, **rating} for graph in graphs for rating in graph.ratings)
    rows = []
    for name, own in everything.dropna(subset="rater").groupby("target") if "rater" in everything else ():
        wide = own.pivot(index=["recording", "start_s", "end_s"], columns="rater", values="value")
        panels = [list(panel) for panel in {tuple(wide.columns[rated]) for rated in wide.notna().to_numpy()}]
        complete = (wide[panel].dropna() for panel in sorted(panels) if len(panel) > 1)
        best = max(complete, key=lambda table: table.size, default=wide[:0])
        if len(best) > 1:
            row = {"target": name, "raters": best.shape[1], "spans": len(best)}
            if study.targets[str(name)].classes:
                rows.append({**row, "agreeing": (best.nunique(axis=1) == 1).mean()})
            else:
                rows.append({**row, **dict(zip(("icc_single", "icc_mean"), icc(best.to_numpy(float)), strict=True))})
    return pd.DataFrame(rows, columns=COLUMNS)


def describe(row: dict) -> str:
    found = f"{row['raters']} raters on {row['spans']} spans"
    if pd.notna(row["agreeing"]):
        return f"{row['target']}: {found} all agree on {row['agreeing']:.0%}."
    return f"{row['target']}: ICC(2,1) {row['icc_single']:.2f} and ICC(2,k) {row['icc_mean']:.2f}, from {found}."
