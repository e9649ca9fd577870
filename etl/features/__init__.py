"""Features of member states. Each module gives a `Measured`: for each feature, its values as [window, member]."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from teamdb.features import Feature

# NaN, or None in an array of objects, stands for "not measured".
Measured = dict[Feature, np.ndarray]


@dataclass(frozen=True)
class Spans:
    """Stretches of time in whole milliseconds. Each belongs to the member at a `slot` of the roster."""

    slot: np.ndarray
    start_ms: np.ndarray
    end_ms: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame, roster: list[str]) -> Self:
        slot = pd.Index(roster).get_indexer(table["member"])
        return cls(slot, table["start_ms"].to_numpy(np.int64), table["end_ms"].to_numpy(np.int64))
