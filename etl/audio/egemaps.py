"""The names of eGeMAPSv02's features, and which of its values are real."""

import re

import numpy as np

from teamdb.etl.sheets.headers import snake_case
from teamdb.features import VOICE

_SHORT = {
    "loudness_sma3_amean": "loudness",
    "hnrdbacf_sma3nz_amean": "hnr",
    "alpharatiov_sma3nz_amean": "alpha_ratio",
    "alpharatio": "alpha_ratio",
}
_OTHERS = re.compile(r".*_sma3(nz)?_.*|loudnesspeakspersec|.*voicedsegment.*|equivalentsoundlevel_dbp")
_PITCH = "f0semitonefrom27_5hz_sma3nz_amean"


def property_name(header: str) -> str:
    """
    >>> property_name("HNRdBACF_sma3nz_amean"), property_name("F0semitoneFrom27.5Hz_sma3nz_amean")
    ('hnr', 'f0semitonefrom27_5hz_sma3nz_amean')
    """
    return _SHORT.get(snake_case(header), snake_case(header))


def is_voice(name: str) -> bool:
    return name in VOICE or bool(_OTHERS.fullmatch(name))


def without_placeholders(names: list[str], values: np.ndarray) -> np.ndarray:
    """Where no frame is voiced, openSMILE gives 0 for what it measures on voiced frames. That is not a measurement."""
    if values[names.index(_PITCH)] != 0:
        return values
    of_voiced = [name in ("hnr", "alpha_ratio") or ("_sma3nz" in name and "uv_" not in name) for name in names]
    return np.where(of_voiced, np.nan, values)
