"""Features of member states. A group's module has `measure`, which makes a `Measured` of a `Material`."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from teamdb.etl.features import windows
from teamdb.features import Feature

# For each feature, its values as [window, member]. NaN, or None in an array of objects, stands for "not measured".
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

    def of_slot(self, slot: int) -> Self:
        return self.chosen(self.slot == slot)

    def without_slot(self, slot: int) -> Self:
        return self.chosen(self.slot != slot)

    def chosen(self, which: np.ndarray | slice) -> Self:
        return type(self)(self.slot[which], self.start_ms[which], self.end_ms[which])

    def merged(self) -> tuple[np.ndarray, np.ndarray]:
        """The starts and ends of the time that these cover together."""
        return windows.merged(self.start_ms, self.end_ms)
