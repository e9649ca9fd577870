"""Running openSMILE on many clips of one file, on all cores."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from teamdb.etl.audio.decoding import Clip, samples
from teamdb.system import workers
from teamdb.system.extras import require
from teamdb.system.progress import Progress

EGEMAPS = "eGeMAPSv02"
EMOBASE = "emobase"

# openSMILE's bands reach up to half the sample rate, so its values are comparable only at one rate.
RATE = 16_000

# openSMILE's longest frame is 60 ms, and its statistics need a few frames.
SHORTEST_MS = 100


def version() -> str:
    return require("opensmile", "voice").__version__


def feature_names(feature_set: str) -> list[str]:
    return _extractor(feature_set).feature_names


def measure(path: Path, feature_set: str, clips: Sequence[Clip]) -> list[np.ndarray]:
    """Each clip's features, measured at `RATE`. They are NaN for a clip that is too short or all silence."""
    order = sorted(range(len(clips)), key=clips.__getitem__)
    progress = Progress(f"Measuring {path.name}", len(clips))
    signals = samples(path, RATE, (clips[position] for position in order))
    # openSMILE works outside the interpreter's lock.
    results = workers.spread(_functionals, ((feature_set, signal) for signal in signals), "threads")
    measured = {}
    for position, result in zip(order, results, strict=True):
        measured[position] = result
        progress.advance()
    return [measured[position] for position in range(len(clips))]


def _functionals(feature_set: str, signal: np.ndarray) -> np.ndarray:
    extractor = _extractor(feature_set)
    if len(signal) * 1000 < SHORTEST_MS * RATE or not signal.any():
        return np.full(len(extractor.feature_names), np.nan, np.float32)
    # openSMILE takes 16-bit samples, and a float at or past full scale would wrap around.
    return np.asarray(extractor(np.clip(signal, -1, 32767 / 32768), RATE), np.float32).ravel()


@cache
def _extractor(feature_set: str) -> Any:
    opensmile = require("opensmile", "voice")
    return opensmile.Smile(opensmile.FeatureSet[feature_set], opensmile.FeatureLevel.Functionals)
