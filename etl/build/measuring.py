"""Every feature of one recording's states, from whichever tables and audio it has."""

import pandas as pd

from teamdb.system import folders
from teamdb.errors import some
from teamdb.etl.features import Measured
from teamdb.etl.features import Spans
from teamdb.etl.features import text
from teamdb.etl.features import voice
from teamdb.etl.features.actions import actions
from teamdb.etl.features.measures import measures
from teamdb.etl.features.motion import motion
from teamdb.etl.build.layout import Layout
from teamdb.etl.readers.utterances import PREFIX
from teamdb.etl.intake.reading import Reading
from teamdb.store.reading.catalog import Study


def from_sheets(layout: Layout) -> Measured:
    measured: Measured = {}
    for kind, measure in {"positions": motion, "actions": actions, "features": measures}.items():
        if kind in layout.tables:
            measured |= measure(layout.tables[kind], layout.grid, layout.roster)
    return measured


def extracted(layout: Layout, study: Study) -> tuple[Measured, pd.DataFrame]:
    """The voice and text features that the study asks for, and the layout's utterances with theirs."""
    tables, utterances, grid, roster = layout.tables, layout.utterances, layout.grid, layout.roster
    asked, cache = study.extraction, folders.derived(study.name, layout.name)
    measured: Measured = {}
    microphones = _microphones(tables["audio"], roster) if "audio" in tables else []
    if microphones and asked.get("voice"):
        everyone = Spans.of(tables["utterances"], roster)
        measured |= voice.voice(microphones, everyone, grid, len(roster), cache, all_88=bool(asked.get("egemaps")))
    if microphones and asked.get("emobase"):
        vectors = pd.Series(voice.emobase(microphones, layout.speech, cache), utterances.index, dtype=object)
        utterances = utterances.assign(**{PREFIX + "emobase": vectors})
    if asked.get("text"):
        measured |= text.text(layout.speech, utterances["text"].tolist(), grid, len(roster), asked["text"], cache)
    return measured, utterances


def check_sources(recordings: dict[str, dict[str, pd.DataFrame]], study: Study, reading: Reading) -> None:
    """Say what the study asks for and has no source for, and what it has and does not ask for."""
    silent = [name for name, tables in recordings.items() if "audio" not in tables]
    wordless = [name for name, tables in recordings.items() if not tables["utterances"]["text"].any()]
    wants_voice = study.extraction.get("voice") or study.extraction.get("emobase")
    for wanted, lacking, what in ((wants_voice, silent, "audio"), (study.extraction.get("text"), wordless, "text")):
        if wanted and lacking:
            reading.notes.append(f"There is no {what} for {some(lacking)}, so no features are extracted from it there.")
    if not wants_voice and len(silent) < len(recordings):
        reading.notes.append("The audio is not measured. For voice features, add --voice.")


def _microphones(audio: pd.DataFrame, roster: list[str]) -> list[voice.Microphone]:
    """A member's own track comes before the shared microphone."""
    without_track = [slot for slot, name in enumerate(roster) if name not in set(audio["member"])]
    microphones = []
    for row in audio.to_dict("records"):
        slots = [roster.index(row["member"])] if row["member"] else without_track
        microphones.append(voice.Microphone(row["path"], slots, not row["member"], row["origin_ms"]))
    return microphones
