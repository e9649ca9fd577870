"""Behavior classes, from loudness, harmonics-to-noise ratio and alpha ratio."""

import numpy as np

from teamdb.behaviors import CLASSES, SILENT, classify
from teamdb.etl.features import Measured
from teamdb.features import VOICE, Feature
from teamdb.store.graph import Properties

# With fewer measured windows than this, a member's own median says too little, and the recording's is used.
_OWN_MEDIAN_FROM = 4


def behavior(measured: Measured, speaking: np.ndarray, members: list[Properties]) -> np.ndarray | None:
    """[window, member]: each state's class, or None where someone spoke unmeasured. Members get their thresholds.

    A value is high if it is above that member's median in the recording, which takes out differences between voices
    and microphones. The median looks ahead, so the classes are for people to read and are not a model's features.
    """
    if not all(Feature("voice", name) in measured for name in VOICE):
        return None
    voice = np.stack([measured[Feature("voice", name)] for name in VOICE], -1)  # [window, member, 3]
    is_measured = ~np.isnan(voice).any(-1)
    if not is_measured.any():
        return None
    classes = np.where(speaking, None, SILENT)  # type: ignore[call-overload]
    for slot, member in enumerate(members):
        voiced = voice[is_measured[:, slot], slot]
        if len(voiced):
            has_enough = len(voiced) >= _OWN_MEDIAN_FROM
            thresholds = np.median(voiced if has_enough else voice[is_measured], axis=0)
            member["thresholds_from"] = "member" if has_enough else "recording"
            member |= {f"{name}_threshold": value for name, value in zip(VOICE, thresholds.tolist(), strict=True)}
            classes[is_measured[:, slot], slot] = [CLASSES[code] for code in classify(voiced, thresholds)]
    return classes
