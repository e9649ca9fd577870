"""Reading a study folder, or one transcript, into a `Source`."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from teamdb.etl import readers
from teamdb.etl.audio.decoding import is_sound
from teamdb.etl.audio.files import audio_table, owner
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.source import Source
from teamdb.etl.intake.text import MAX_TRANSCRIPT_MB, check_size
from teamdb.etl.sheets import grid
from teamdb.etl.sheets.actions import read_actions
from teamdb.etl.sheets.measures import read_measures
from teamdb.etl.sheets.members import read_members
from teamdb.etl.sheets.positions import read_positions
from teamdb.etl.sheets.ratings import read_ratings
from teamdb.etl.sheets.spans import read_spans
from teamdb.names import folded

_SHEETS: dict[str, Callable[[Path, Reading], list[pd.DataFrame]]] = {
    "members": read_members,
    "spans": read_spans,
    "ratings": read_ratings,
    "features": read_measures,
    "positions": read_positions,
    "actions": read_actions,
}
_DOCUMENT = re.compile(r"(readme|licen[cs]e)\b|.*\.(md|pdf|html|pfsx)$", re.IGNORECASE)
_LITTER = ("thumbs.db", "desktop.ini", "__macosx")


class _Transcript(NamedTuple):
    """`name` is that of its file, or of the folder that holds a file for each speaker."""

    name: str
    table: pd.DataFrame


class _Sound(NamedTuple):
    """`member` is blank for a shared microphone."""

    file: Path
    recording: str
    member: str


def visible(folder: Path) -> list[Path]:
    """A folder's entries, without hidden files, documents, and what Office, macOS and Windows leave behind."""
    entries = (path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    return sorted(path for path in entries if path.name.lower() not in _LITTER and not _DOCUMENT.match(path.name))


def entry(folder: Path, name: str) -> Path | None:
    """A folder's entry of this name, in any letter case."""
    return next((path for path in visible(folder) if path.name.lower() == name), None)


def read_source(path: Path, reading: Reading, skip: Sequence[Path] = ()) -> Source:
    """`skip` are entries of the folder that the caller reads itself."""
    source = Source()
    if path.is_file():
        source.add("utterances", read_transcripts([path], reading))
        _read_audio(source, [], visible(path.parent), reading)
        return source

    entries = [child for child in visible(path) if child not in skip]
    loose_transcripts = []
    for child in entries:
        if kind := _sheet_kind(child):
            _read_sheets(source, kind, child, reading)
        elif readers.with_suffix(child.suffix):
            loose_transcripts.append(child)

    if folder := entry(path, "transcripts"):
        entries = visible(folder)
        transcripts = [child for child in entries if not is_sound(child)]
        for file in loose_transcripts:
            reading.notes.append(f"{file.name} is not read: it is not in transcripts/, or named as a sheet.")
    else:
        transcripts = loose_transcripts
    source.add("utterances", read_transcripts(transcripts, reading))
    if not transcripts:
        reading.fault(path.name, None, "the folder has no transcripts. Put them in a folder named transcripts.")

    audio_folder = entry(path, "audio")
    _read_audio(source, visible(audio_folder) if audio_folder else [], entries, reading)
    return source


def _sheet_kind(path: Path) -> str | None:
    """The first word of a sheet's name, or of a folder of sheets, says what it holds."""
    first_word = re.split(r"[\W_]", path.name.lower())[0]
    if first_word in _SHEETS and (path.is_dir() or path.suffix.lower() in grid.SUFFIXES):
        return first_word
    return None


def _read_sheets(source: Source, kind: str, path: Path, reading: Reading) -> None:
    files = visible(path) if path.is_dir() else [path]
    for file in files:
        with reading.attempt(file):
            source.add(kind, _SHEETS[kind](file, reading))


def read_transcripts(paths: Sequence[Path], reading: Reading) -> list[pd.DataFrame]:
    """Each path is a recording's transcript, or a folder with one for each of its speakers."""
    transcripts = [transcript for path in paths for transcript in _transcripts_in(path, reading)]
    # Files such as case1_doctor and case1_patient, each of that one speaker, are one recording.
    stems = [_name_without_speaker(transcript) for transcript in transcripts]
    stem_counts = Counter(stems)
    tables = []
    for (name, table), stem in zip(transcripts, stems, strict=True):
        recording = stem if stem and stem_counts[stem] > 1 else name
        tables.append(table.assign(recording=table["recording"].replace("", recording.strip())))
    return tables


def _transcripts_in(path: Path, reading: Reading) -> list[_Transcript]:
    transcripts = []
    if not path.is_dir():
        with reading.attempt(path):
            transcripts.append(_Transcript(path.stem, _utterances(path, reading)))
        return transcripts
    for file in visible(path):
        if is_sound(file):
            continue
        with reading.attempt(file):
            table = _utterances(file, reading)
            if (table["member"] == "").all():
                table["member"] = file.stem
            transcripts.append(_Transcript(path.name, table))
    return transcripts


def _utterances(file: Path, reading: Reading) -> pd.DataFrame:
    check_size(file, reading.name(file), MAX_TRANSCRIPT_MB)
    faults_before = len(reading.problems)
    table = readers.read_transcript(file, reading)
    if table.empty and len(reading.problems) == faults_before:
        raise reading.unreadable(file, "the file holds no utterances.")
    return table


def _name_without_speaker(transcript: _Transcript) -> str | None:
    """case1, for a transcript named case1_doctor whose only speaker is the doctor."""
    speakers = transcript.table["member"].unique()
    if len(speakers) != 1 or not speakers[0] or not folded(transcript.name).endswith(folded(speakers[0])):
        return None
    rest = transcript.name[: -len(speakers[0])]
    return rest.rstrip("_-. ") if rest.endswith(("_", "-", ".", " ")) else None


def _read_audio(source: Source, in_folder: list[Path], beside_transcripts: list[Path], reading: Reading) -> None:
    """The audio folder's files always count. One beside its transcript counts where voice features are asked for."""
    if "utterances" not in source.tables:
        return
    utterances = source.tables["utterances"]
    recordings = utterances["recording"].unique().tolist()
    sounds = list(_sounds(in_folder, recordings))
    if reading.settings.measures_audio:
        speakers = {"", *map(folded, utterances["member"].unique())}
        with_sound = {folded(sound.recording) for sound in sounds}
        for sound in _sounds(beside_transcripts, recordings):
            is_lacking = sound.recording in recordings and folded(sound.recording) not in with_sound
            if is_lacking and folded(sound.member) in speakers:
                sounds.append(sound)
    for sound in sounds:
        with reading.attempt(sound.file):
            source.add("audio", [audio_table(sound.file, sound.recording, sound.member, reading)])


def _sounds(paths: list[Path], recordings: list[str]) -> Iterator[_Sound]:
    """A sound is named after its recording and member, or lies in a folder that is named after its recording."""
    for path in paths:
        if path.is_dir() and folded(path.name) in map(folded, recordings):
            yield from (_Sound(file, path.name, file.stem) for file in visible(path) if is_sound(file))
        elif is_sound(path):
            yield _Sound(path, *owner(path.stem, recordings))
