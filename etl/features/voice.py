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
from teamdb.etl.features.material import Material
from teamdb.etl.features.windows import Windows, without
from teamdb.etl.sheets.measures import property_name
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


def measure(material: Material) -> Measured:
    """eGeMAPS for each member's own speech in each window, joined end to end."""
    if not material.extraction.get("voice") or "audio" not in material.tables:
        return {}
    names = [property_name(name) for name in smile.feature_names(smile.EGEMAPS)]
    values = np.full((material.grid.count, material.member_count, len(names)), np.nan)
    # This includes speech with no speaker, since on a shared microphone any overlap is left out.
    all_speech = Spans.of(material.tables["utterances"], material.roster)
    for microphone in _microphones(material):
        clips = _clips(microphone, all_speech, material.grid)
        vectors = microphone.measure(smile.EGEMAPS, list(clips.values()), material.cache)
        for state, vector in zip(clips, vectors, strict=True):
            values[state] = egemaps.without_placeholders(names, vector)
    wanted = names if material.extraction.get("egemaps") else VOICE
    return {Feature("voice", name): values[..., names.index(name)] for name in wanted}


def _microphones(material: Material) -> list[Microphone]:
    """A member's own track comes before the shared microphone."""
    audio = material.tables["audio"]
    without_track = [slot for slot, name in enumerate(material.roster) if name not in set(audio["member"])]
    microphones = []
    for row in audio.to_dict("records"):
        slots = [material.roster.index(row["member"])] if row["member"] else without_track
        microphones.append(Microphone(row["path"], slots, shared=not row["member"], origin_ms=row["origin_ms"]))
    return microphones


def _clips(microphone: Microphone, all_speech: Spans, grid: Windows) -> dict[tuple[int, int], Clip]:
    """For each window and slot, the stretches in which this microphone has that member's voice alone."""
    clips: dict[tuple[int, int], Clip] = {}
    for slot in microphone.slots:
        start_ms, end_ms = all_speech.of_slot(slot).merged()
        if microphone.shared:
            start_ms, end_ms = without((start_ms, end_ms), all_speech.without_slot(slot).merged())
        span, windows, length_ms = grid.pieces(start_ms, end_ms)
        piece_start_ms = np.maximum(start_ms[span], windows * grid.window_ms)
        for t, start, length in zip(windows.tolist(), piece_start_ms.tolist(), length_ms.tolist(), strict=True):
            clips[t, slot] = (*clips.get((t, slot), ()), (start, start + length))
    return clips


def emobase(material: Material) -> list[bytes | None] | None:
    """The 988 emobase features of each whole utterance, as float32 bytes, if they are asked for and there is audio."""
    if not material.extraction.get("emobase") or "audio" not in material.tables:
        return None
    speech = material.speech
    vectors: list[bytes | None] = [None] * len(speech.slot)
    for microphone in _microphones(material):
        heard = np.flatnonzero(np.isin(speech.slot, microphone.slots)).tolist()
        clips = [((int(speech.start_ms[utterance]), int(speech.end_ms[utterance])),) for utterance in heard]
        for utterance, vector in zip(heard, microphone.measure(smile.EMOBASE, clips, material.cache), strict=True):
            vectors[utterance] = None if np.isnan(vector).any() else vector.astype("<f4").tobytes()
    return vectors
