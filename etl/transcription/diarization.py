"""Who spoke when on one shared microphone, with pyannote's openly downloadable segmentation model alone.

The model tells voices apart only within one call. To compare voices from two chunks, it is played a sample of each,
one after the other, and asked whether it hears one voice or two.
"""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from teamdb.etl.transcription import RATE, Turn, segmentation
from teamdb.system.progress import Progress

_SAMPLE_MS, _ENOUGH_MS = 4_000, 1_500
_MOST_SPEAKERS = 12


@dataclass(frozen=True)
class _Voice:
    """One voice of one chunk. `alone_ms` is how long it speaks without overlap."""

    chunk_ms: int
    stretches: np.ndarray
    sample: np.ndarray
    alone_ms: int


def diarize(path: Path, speakers: int | None) -> list[Turn]:
    found = _voices(path)
    if not found:
        return []
    likeness = _likeness_to_speakers(found, speakers)
    stretches: dict[int, list[np.ndarray]] = {}
    for _, numbered in groupby(range(len(found)), key=lambda at: found[at].chunk_ms):
        rows = list(numbered)
        # Two voices of one chunk are two people, as far as there are people to give them to.
        assigned = dict(zip(*linear_sum_assignment(likeness[rows], maximize=True), strict=True))
        for at, row in enumerate(rows):
            stretches.setdefault(assigned.get(at, likeness[row].argmax()), []).append(found[row].stretches)
    return sorted(t for n, own in enumerate(stretches.values()) for t in segmentation.turns(f"SPEAKER_{n:02}", own))


def _voices(path: Path) -> list[_Voice]:
    starts, found = segmentation.chunk_starts(path), []
    progress = Progress("Finding speech", len(starts))
    for start_ms, signal in zip(starts, segmentation.chunks(path, starts), strict=True):
        active = segmentation.voices(signal) > 0.5
        by_ms = signal[: len(active) * RATE // 1000].reshape(-1, RATE // 1000)
        for own in active.T[active.any(0)]:
            alone = own & (active.sum(1) == 1)
            sample = by_ms[alone if alone.sum() > 300 else own][:_SAMPLE_MS].ravel().astype(np.float16)
            found.append(_Voice(start_ms, segmentation.stretches(own, start_ms), sample, int(alone.sum())))
        progress.advance()
    return found


def _likeness_to_speakers(found: list[_Voice], speakers: int | None) -> np.ndarray:
    """[voices, speakers]. Each speaker is stood for by the longest voice that is unlike all the speakers so far."""
    alone_ms = np.array([voice.alone_ms for voice in found])
    columns = [_likeness(found, int(alone_ms.argmax()), 1)]
    while len(columns) < (speakers or _MOST_SPEAKERS):
        nearest = np.max(columns, axis=0)
        unlike = (nearest < 0.5) & (alone_ms >= _ENOUGH_MS)
        if not unlike.any() and (not speakers or nearest.min() == 1):
            break
        chosen = np.where(unlike, alone_ms, 0) if unlike.any() else (1 - nearest) * (alone_ms + 1)
        columns.append(_likeness(found, int(chosen.argmax()), len(columns) + 1))
    return np.array(columns).T


def _likeness(found: list[_Voice], model: int, number: int) -> list[float]:
    progress, likeness = Progress(f"Comparing voices with speaker {number}", len(found)), []
    for at, voice in enumerate(found):
        in_same_chunk = voice.chunk_ms == found[model].chunk_ms
        likeness.append(float(at == model) if in_same_chunk else _one_voice(found[model].sample, voice.sample))
        progress.advance()
    return likeness


def _one_voice(first: np.ndarray, second: np.ndarray) -> float:
    heard = segmentation.voices(np.concatenate([first, second]))
    before, after = (part.sum(0) / max(part.sum(), 1e-6) for part in np.split(heard, [len(first) * 1000 // RATE]))
    return float(before @ after)
