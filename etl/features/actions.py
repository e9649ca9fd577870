"""What members did."""

import numpy as np
import pandas as pd

from teamdb.etl.features import Measured, Spans
from teamdb.etl.features.windows import Windows
from teamdb.features import Feature
from teamdb.names import folded


def actions(table: pd.DataFrame, grid: Windows, roster: list[str]) -> Measured:
    """For each state, the sorted list of the "action:object" pairs that touch its window. A model sees them one-hot."""
    labels = [":".join(filter(None, map(folded, pair))) for pair in zip(table["action"], table["object"], strict=True)]
    spans = Spans.of(table, roster)
    rows, t, _ = grid.pieces(spans.start_ms, spans.end_ms)
    done = np.full((grid.count, len(roster)), None)
    for window, slot, label in sorted({(w, spans.slot[row], labels[row]) for row, w in zip(rows, t, strict=True)}):
        done[window, slot] = [*(done[window, slot] or []), label]
    return {Feature("action", "actions", "category"): done}
