"""Values from features.csv. A row's value is taken to have held throughout its span."""

import numpy as np
import pandas as pd

from teamdb.etl.audio.egemaps import is_voice
from teamdb.etl.features import Measured, Spans
from teamdb.etl.features.motion import MOTION
from teamdb.etl.features.windows import Windows
from teamdb.etl.sheets.measures import PREFIX
from teamdb.features import Feature


def measures(table: pd.DataFrame, grid: Windows, roster: list[str]) -> Measured:
    """A number is averaged by how long each row lies in the window. A category is the one that lasted longest."""
    spans = Spans.of(table, roster)
    rows, t, length_ms = grid.pieces(spans.start_ms, spans.end_ms)
    slot, weight = spans.slot[rows], np.maximum(length_ms, 1)
    measured = {}
    for column in table.columns[table.columns.str.startswith(PREFIX)]:
        name, values = column.removeprefix(PREFIX), table[column].to_numpy()[rows]
        known = ~pd.isna(values)
        if not known.any():
            continue
        where = (t[known], slot[known], len(roster))
        if table[column].dtype.kind == "f":
            with np.errstate(invalid="ignore"):
                mean = grid.total(*where, values[known] * weight[known]) / grid.total(*where, weight[known])
            # Rounding away the last bits gives a lone row's value back exactly.
            measured[Feature("voice" if is_voice(name) else "motion" if name in MOTION else "other", name)] = (
                _significant(mean)
            )
        else:
            pieces = pd.DataFrame({"t": t, "slot": slot, "value": values, "weight": weight})[known]
            lasted = pieces.astype({"value": str}).groupby(["t", "slot", "value"], as_index=False).sum()
            longest = lasted.sort_values("weight", kind="stable").drop_duplicates(["t", "slot"], keep="last")
            chosen = np.full((grid.count, len(roster)), None)
            chosen[longest["t"], longest["slot"]] = longest["value"]
            measured[Feature("other", name, "category")] = chosen
    return measured


def _significant(values: np.ndarray) -> np.ndarray:
    return np.array([float(f"{value:.14g}") for value in values.ravel().tolist()]).reshape(values.shape)
