"""Values from features.csv. A row's value is taken to have held throughout its span."""

import numpy as np
import pandas as pd

from teamdb.etl.features import Measured, Spans
from teamdb.etl.features.material import Material
from teamdb.etl.sheets.measures import PREFIX
from teamdb.features import Feature, group_of


def measure(material: Material) -> Measured:
    """A number is averaged by how long each row lies in the window. A category is the one that lasted longest."""
    if "features" not in material.tables:
        return {}
    table = material.tables["features"]
    spans = Spans.of(table, material.roster)
    rows, t, length_ms = material.grid.pieces(spans.start_ms, spans.end_ms)
    pieces = pd.DataFrame({"t": t, "slot": spans.slot[rows], "weight": np.maximum(length_ms, 1)})
    measured = {}
    for column in table.columns[table.columns.str.startswith(PREFIX)]:
        name = column.removeprefix(PREFIX)
        filled = pieces.assign(value=table[column].to_numpy()[rows]).dropna(subset="value")
        if filled.empty:
            continue
        if table[column].dtype.kind == "f":
            measured[Feature(group_of(name).name, name)] = _mean(filled, material)
        else:
            measured[Feature("other", name, "category")] = _longest_lasting(filled, material)
    return measured


def _mean(pieces: pd.DataFrame, material: Material) -> np.ndarray:
    """[window, member]"""
    t, slot, value, weight = (pieces[name].to_numpy() for name in ("t", "slot", "value", "weight"))
    mean = material.grid.mean(t, slot, material.member_count, value, weight)
    # Rounding away the last bits gives a lone row's value back exactly.
    return np.array([float(f"{number:.14g}") for number in mean.ravel().tolist()]).reshape(mean.shape)


def _longest_lasting(pieces: pd.DataFrame, material: Material) -> np.ndarray:
    """[window, member]"""
    lasted = pieces.astype({"value": str}).groupby(["t", "slot", "value"], as_index=False).sum()
    longest = lasted.sort_values("weight", kind="stable").drop_duplicates(["t", "slot"], keep="last")
    categories = np.full((material.grid.count, material.member_count), None)
    categories[longest["t"], longest["slot"]] = longest["value"]
    return categories
