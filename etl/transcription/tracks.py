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
    chunks = [segmentation.chunks(path, starts) for path in tracks.values()]
    chunk_samples = segmentation.CHUNK_MS * RATE // 1000
    for start_ms, *signals in zip(starts, *chunks, strict=True):
        padded = np.stack([np.pad(signal, (0, chunk_samples - len(signal))) for signal in signals])  # [track, sample]
        power = np.square(padded).reshape(len(tracks), -1, RATE // 1000).mean(2)  # [track, millisecond]
        power = uniform_filter1d(power, _SMOOTH_MS)
        is_owners = _BLEED * power > power.max(0)
        for track, name in enumerate(tracks):
            is_speech = segmentation.voices(padded[track]).sum(1) > 0.5
            stretches[name].append(segmentation.stretches(is_speech & is_owners[track], start_ms))
        progress.advance()
    return sorted(turn for name in tracks for turn in segmentation.turns(name, stretches[name]))
