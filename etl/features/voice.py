"""Voice features from audio, with openSMILE."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from teamdb.etl.audio import egemaps, smile
from teamdb.etl.audio.decoding import Clip
from teamdb.etl.features import Measured, Spans
from teamdb.etl.features.cache import cached
from teamdb.etl.features.windows import Windows, merged, without
from teamdb.features import VOICE, Feature


@dataclass(frozen=True)
class Microphone:
    """An audio file, and the members who are measured on it. The recording's time 0 lies `origin_ms` into it."""

    path: Path
    slots: Sequence[int]
    shared: bool
    origin_ms: int = 0

    @cached_property
    def _digest(self) -> str:
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def measure(self, feature_set: str, clips: Sequence[Clip], cache: Path) -> list[np.ndarray]:
        shifted = [tuple((start + self.origin_ms, end + self.origin_ms) for start, end in clip) for clip in clips]
        kind = f"{feature_set}-{'shared' if self.shared else self.slots[0]}"
        context = (self._digest, smile.version(), smile.RATE)
        return cached(cache, kind, context, shifted, lambda new: smile.measure(self.path, feature_set, new))


def voice(
    microphones: Sequence[Microphone], everyone: Spans, grid: Windows, members: int, cache: Path, *, all_88: bool
) -> Measured:
    """eGeMAPS for each member's own speech in each window, joined end to end.

    `everyone` includes speech with no speaker, since on a shared microphone any overlap is left out.
    """
    names = [egemaps.property_name(name) for name in smile.feature_names(smile.EGEMAPS)]
    values = np.full((grid.count, members, len(names)), np.nan)
    for microphone in microphones:
        clips: dict[tuple[int, int], Clip] = {}
        for slot in microphone.slots:
            mine = everyone.slot == slot
            start, end = merged(everyone.start_ms[mine], everyone.end_ms[mine])
            if microphone.shared:
                start, end = without((start, end), merged(everyone.start_ms[~mine], everyone.end_ms[~mine]))
            rows, t, length_ms = grid.pieces(start, end)
            opens = np.maximum(start[rows], t * grid.window_ms)
            for window, at, length in zip(t.tolist(), opens.tolist(), length_ms.tolist(), strict=True):
                clips[window, slot] = (*clips.get((window, slot), ()), (at, at + length))
        for state, vector in zip(clips, microphone.measure(smile.EGEMAPS, list(clips.values()), cache), strict=True):
            values[state] = egemaps.without_placeholders(names, vector)
    return {Feature("voice", name): values[..., at] for at, name in enumerate(names) if all_88 or name in VOICE}


def emobase(microphones: Sequence[Microphone], speech: Spans, cache: Path) -> list[bytes | None]:
    """The 988 emobase features of each whole utterance, as float32 bytes."""
    vectors: list[bytes | None] = [None] * len(speech.slot)
    for microphone in microphones:
        rows = np.flatnonzero(np.isin(speech.slot, microphone.slots)).tolist()
        clips = [((int(speech.start_ms[row]), int(speech.end_ms[row])),) for row in rows]
        for row, vector in zip(rows, microphone.measure(smile.EMOBASE, clips, cache), strict=True):
            vectors[row] = None if np.isnan(vector).any() else vector.astype("<f4").tobytes()
    return vectors
