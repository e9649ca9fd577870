"""What every test rules out. Long recordings and large teams differ in many ways that teach nobody anything."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from teamdb.targets import Target

if TYPE_CHECKING:
    from teamdb.store.reading.timelines import Recording


def controls_for(target: Target, recordings: Sequence[Recording]) -> dict[str, np.ndarray]:
    """By name, a value for each of these recordings. Length is no control where it is the target."""
    sizes = np.array([len(recording.members) + len(recording.left_out) for recording in recordings])
    if target.built_in:
        return {"team size": sizes}
    lengths_s = np.array([max(recording.duration_s, recording.window_s) for recording in recordings])
    return {"recording length": lengths_s, "team size": sizes}
