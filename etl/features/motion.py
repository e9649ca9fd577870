"""Where members were, and how much they moved."""

import numpy as np

from teamdb.etl.features import Measured, Spans
from teamdb.etl.features.material import Material
from teamdb.features import Feature


def measure(material: Material) -> Measured:
    """The mean position in each window, and the mean and SD of the distances between consecutive samples.

    A step counts in the window in which it ends. None is taken across a gap longer than a window.
    """
    if "positions" not in material.tables:
        return {}
    grid = material.grid
    members = material.member_count
    table = material.tables["positions"].dropna(subset=["x", "y"]).sort_values(["member", "start_ms"], kind="stable")
    samples = Spans.of(table, material.roster)
    t = samples.start_ms // grid.window_ms  # [sample]
    x = table["x"].to_numpy()
    y = table["y"].to_numpy()

    is_step = (np.diff(samples.slot) == 0) & (np.diff(samples.start_ms) <= grid.window_ms)  # [sample - 1]
    distance = np.hypot(np.diff(x), np.diff(y))[is_step]  # [step]
    step_t = t[1:][is_step]
    step_slot = samples.slot[1:][is_step]
    displacement = grid.mean(step_t, step_slot, members, distance)  # [window, member]
    variance = grid.mean(step_t, step_slot, members, np.square(distance - displacement[step_t, step_slot]))
    values = {
        "x": grid.mean(t, samples.slot, members, x),
        "y": grid.mean(t, samples.slot, members, y),
        "displacement_mean": displacement,
        "displacement_sd": np.sqrt(variance),
    }
    return {Feature("motion", name): value for name, value in values.items()}
