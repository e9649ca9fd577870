"""Which of eGeMAPSv02's values are real."""

import numpy as np

_PITCH = "f0semitonefrom27_5hz_sma3nz_amean"


def without_placeholders(names: list[str], values: np.ndarray) -> np.ndarray:
    """Where no frame is voiced, openSMILE gives 0 for what it measures on voiced frames. That is not a measurement."""
    if values[names.index(_PITCH)] != 0:
        return values
    of_voiced = [name in ("hnr", "alpha_ratio") or ("_sma3nz" in name and "uv_" not in name) for name in names]
    return np.where(of_voiced, np.nan, values)
