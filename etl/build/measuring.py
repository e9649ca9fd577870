"""Every feature of one recording's states, from whichever tables and audio it has."""

from collections.abc import Callable

import numpy as np

from teamdb.errors import some
from teamdb.etl.features import Measured, actions, measures, motion, text, timing, voice, words
from teamdb.etl.features.material import Material
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.source import Tables
from teamdb.features import GROUPS, InSilence
from teamdb.store.reading.catalog import Study

# For each group, the function that measures it, which gives nothing where a recording has no source for it.
# Roles belong to members and are not measured. features.csv comes last, since its values replace measured ones.
MEASURERS: dict[str, Callable[[Material], Measured]] = {
    "timing": timing.measure,
    "words": words.measure,
    "voice": voice.measure,
    "text": text.measure,
    "motion": motion.measure,
    "action": actions.measure,
    "other": measures.measure,
}


def by_measurer(material: Material, *, live: bool = False) -> dict[str, Measured]:
    """What each group's function gives. A `live` recording is not whole yet, so only live groups are measured."""
    return {group: measure(material) for group, measure in MEASURERS.items() if GROUPS[group].live or not live}


def combined(parts: dict[str, Measured], speaking: np.ndarray) -> Measured:
    """All the features, each with what its group declares for the states that are not `speaking` [window, member]."""
    measured: Measured = {}
    for part in parts.values():
        measured |= part
    return {
        feature: _silenced(values, speaking, GROUPS[feature.group].in_silence) for feature, values in measured.items()
    }


def _silenced(values: np.ndarray, speaking: np.ndarray, in_silence: InSilence) -> np.ndarray:
    if in_silence is InSilence.ZERO:
        return np.where(speaking, values, np.zeros_like(values))
    if in_silence is InSilence.UNMEASURED:
        return np.where(speaking, values, np.nan)
    return values


def has_voice_from_audio(parts: dict[str, Measured]) -> bool:
    """Whether any value that was measured in audio is left after those of features.csv."""
    return bool(parts.get("voice", {}).keys() - parts.get("other", {}).keys())


def check_sources(recordings: dict[str, Tables], study: Study, reading: Reading) -> None:
    """Say what the study asks for and has no source for, and what it has and does not ask for."""
    without_audio = [name for name, tables in recordings.items() if "audio" not in tables]
    without_text = [name for name, tables in recordings.items() if not tables["utterances"]["text"].any()]
    wants_voice = study.extraction.get("voice") or study.extraction.get("emobase")
    if wants_voice and without_audio:
        reading.notes.append(_no_source("audio", without_audio))
    if study.extraction.get("text") and without_text:
        reading.notes.append(_no_source("text", without_text))
    if not wants_voice and len(without_audio) < len(recordings):
        reading.notes.append("The audio is not measured. For voice features, add --voice.")


def _no_source(source: str, recordings: list[str]) -> str:
    return f"There is no {source} for {some(recordings)}, so no features are extracted from it there."
