"""Where members were, and how much they moved."""

import numpy as np
import pandas as pd

from teamdb.etl.features import Measured, Spans
from teamdb.etl.features.windows import Windows
from teamdb.features import Feature

MOTION = ("x", "y", "displacement_mean", "displacement_sd")


def motion(table: pd.DataFrame, grid: Windows, roster: list[str]) -> Measured:
    """The mean position in each window, and the mean and SD of the distances between consecutive samples.

    A step counts in the window in which it ends. None is taken across a gap longer than a window.
    """
    table = table.dropna(subset=["x", "y"]).sort_values(["member", "start_ms"], kind="stable")
    samples, x, y = Spans.of(table, roster), table["x"].to_numpy(), table["y"].to_numpy()
    t, slot = samples.start_ms // grid.window_ms, samples.slot
    steps = (np.diff(slot) == 0) & (np.diff(samples.start_ms) <= grid.window_ms)
    distance, stepped = np.hypot(np.diff(x), np.diff(y))[steps], (t[1:][steps], slot[1:][steps])

    def mean(where: tuple[np.ndarray, np.ndarray], values: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return grid.total(*where, len(roster), values) / grid.total(*where, len(roster))

    displacement = mean(stepped, distance)
    spread = np.sqrt(mean(stepped, np.square(distance - displacement[stepped])))
    values = (mean((t, slot), x), mean((t, slot), y), displacement, spread)
    return {Feature("motion", name): value for name, value in zip(MOTION, values, strict=True)}
