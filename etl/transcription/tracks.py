"""Who spoke when, from one track for each member."""

from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d

from teamdb.etl.transcription import RATE, Turn, segmentation
from teamdb.system.progress import Progress

# Speech on a track is its owner's unless another track has it this many times louder in power (6 dB).
_BLEED = 4
_SMOOTH_MS = 300


def track_turns(tracks: dict[str, Path]) -> list[Turn]:
    """The tracks must start together, and be recorded at about the same gain."""
    starts = max(map(segmentation.chunk_starts, tracks.values()), key=len)
    progress = Progress("Finding speech", len(starts))
    stretches: dict[str, list[np.ndarray]] = {name: [] for name in tracks}
    for start_ms, *signals in zip(
        starts, *(segmentation.chunks(path, starts) for path in tracks.values()), strict=True
    ):
        whole = np.stack([np.pad(s, (0, segmentation.CHUNK_MS * RATE // 1000 - len(s))) for s in signals])
        power = uniform_filter1d(np.square(whole).reshape(len(tracks), -1, RATE // 1000).mean(2), _SMOOTH_MS)
        for name, signal, own in zip(tracks, whole, power, strict=True):
            speech = segmentation.voices(signal).sum(1) > 0.5
            stretches[name].append(segmentation.stretches(speech & (_BLEED * own > power.max(0)), start_ms))
        progress.advance()
    return sorted(turn for name, own in stretches.items() for turn in segmentation.turns(name, own))
