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

_SAMPLE_MS = 4_000
# How long a voice must speak alone to be sampled without the overlap, and to stand for a new speaker.
_ALONE_FOR_SAMPLE_MS = 300
_ALONE_FOR_SPEAKER_MS = 1_500
_MOST_SPEAKERS = 12


@dataclass(frozen=True)
class _Voice:
    """One voice of one chunk. `alone_ms` is how long it speaks without overlap."""

    chunk_ms: int
    stretches: np.ndarray
    sample: np.ndarray
    alone_ms: int


def diarize(path: Path, speakers: int | None) -> list[Turn]:
    voices = _voices(path)
    if not voices:
        return []
    likeness = _likeness_to_speakers(voices, speakers)  # [voice, speaker]
    by_speaker: dict[int, list[np.ndarray]] = {}
    for _, chunk in groupby(range(len(voices)), key=lambda voice: voices[voice].chunk_ms):
        in_chunk = list(chunk)
        # Two voices of one chunk are two people, as far as there are people to give them to.
        assigned = dict(zip(*linear_sum_assignment(likeness[in_chunk], maximize=True), strict=True))
        for position, voice in enumerate(in_chunk):
            speaker = assigned.get(position, likeness[voice].argmax())
            by_speaker.setdefault(speaker, []).append(voices[voice].stretches)
    turns = []
    for number, stretches in enumerate(by_speaker.values()):
        turns += segmentation.turns(f"SPEAKER_{number:02}", stretches)
    return sorted(turns)


def _voices(path: Path) -> list[_Voice]:
    starts = segmentation.chunk_starts(path)
    progress = Progress("Finding speech", len(starts))
    voices = []
    for start_ms, signal in zip(starts, segmentation.chunks(path, starts), strict=True):
        active = segmentation.voices(signal) > 0.5  # [millisecond, voice]
        by_ms = signal[: len(active) * RATE // 1000].reshape(-1, RATE // 1000)  # [millisecond, sample]
        for speaks in active.T[active.any(0)]:
            alone = speaks & (active.sum(1) == 1)
            sampled = alone if alone.sum() > _ALONE_FOR_SAMPLE_MS else speaks
            sample = by_ms[sampled][:_SAMPLE_MS].ravel().astype(np.float16)
            voices.append(_Voice(start_ms, segmentation.stretches(speaks, start_ms), sample, int(alone.sum())))
        progress.advance()
    return voices


def _likeness_to_speakers(voices: list[_Voice], speakers: int | None) -> np.ndarray:
    """[voice, speaker]. Each speaker is stood for by the longest voice that is unlike all the speakers so far."""
    alone_ms = np.array([voice.alone_ms for voice in voices])
    by_speaker = [_likeness(voices, voices[alone_ms.argmax()], 1)]
    while len(by_speaker) < (speakers or _MOST_SPEAKERS):
        nearest = np.max(by_speaker, axis=0)  # [voice]
        is_new = (nearest < 0.5) & (alone_ms >= _ALONE_FOR_SPEAKER_MS)
        if is_new.any():
            merit = np.where(is_new, alone_ms, 0)
        elif speakers and nearest.min() != 1:
            # There are known to be more speakers, so the least like voice has to do.
            merit = (1 - nearest) * (alone_ms + 1)
        else:
            break
        by_speaker.append(_likeness(voices, voices[merit.argmax()], len(by_speaker) + 1))
    return np.array(by_speaker).T


def _likeness(voices: list[_Voice], speaker: _Voice, number: int) -> list[float]:
    """For each voice, the chance that it is this speaker's. Within a chunk, the model has told them apart already."""
    progress = Progress(f"Comparing voices with speaker {number}", len(voices))
    likeness = []
    for voice in voices:
        if voice.chunk_ms == speaker.chunk_ms:
            likeness.append(float(voice is speaker))
        else:
            likeness.append(_one_voice(speaker.sample, voice.sample))
        progress.advance()
    return likeness


def _one_voice(first: np.ndarray, second: np.ndarray) -> float:
    heard = segmentation.voices(np.concatenate([first, second]))
    before, after = (part.sum(0) / max(part.sum(), 1e-6) for part in np.split(heard, [len(first) * 1000 // RATE]))
    return float(before @ after)
