"""What members did."""

import numpy as np

from teamdb.etl.features import Measured, Spans
from teamdb.etl.features.material import Material
from teamdb.features import Feature
from teamdb.names import folded


def measure(material: Material) -> Measured:
    """For each state, the sorted list of the "action:object" pairs that touch its window. A model sees them one-hot."""
    if "actions" not in material.tables:
        return {}
    table = material.tables["actions"]
    labels = [":".join(filter(None, map(folded, pair))) for pair in zip(table["action"], table["object"], strict=True)]
    spans = Spans.of(table, material.roster)
    rows, windows, _ = material.grid.pieces(spans.start_ms, spans.end_ms)
    done = np.full((material.grid.count, material.member_count), None)
    for t, slot, label in sorted({(t, spans.slot[row], labels[row]) for row, t in zip(rows, windows, strict=True)}):
        done[t, slot] = [*(done[t, slot] or []), label]
    return {Feature("action", "actions", "category"): done}
