"""Reading a study folder, or one transcript, into a `Source`."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from teamdb.etl import readers
from teamdb.etl.audio import decoding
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


def visible(folder: Path) -> list[Path]:
    """A folder's entries, without hidden files, documents, and what Office, macOS and Windows leave behind."""
    litter = ("thumbs.db", "desktop.ini", "__macosx")
    entries = (path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    return sorted(path for path in entries if path.name.lower() not in litter and not _DOCUMENT.match(path.name))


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

    entries, loose = [found for found in visible(path) if found not in skip], []
    for found in entries:
        kind = re.split(r"[\W_]", found.name.lower())[0]
        if kind in _SHEETS and (found.is_dir() or found.suffix.lower() in grid.SUFFIXES):
            for file in visible(found) if found.is_dir() else [found]:
                with reading.attempt(file):
                    source.add(kind, _SHEETS[kind](file, reading))
        elif readers.with_suffix(found.suffix):
            loose.append(found)

    folder, audio = entry(path, "transcripts"), entry(path, "audio")
    entries = visible(folder) if folder else entries
    files = [file for file in entries if not _is_sound(file)] if folder else loose
    reading.notes += [
        f"{file.name} is not read: it is not in transcripts/, or named as a sheet." for file in loose if folder
    ]
    source.add("utterances", read_transcripts(files, reading))
    if not files:
        reading.fault(path.name, None, "the folder has no transcripts. Put them in a folder named transcripts.")
    _read_audio(source, visible(audio) if audio else [], entries, reading)
    return source


def read_transcripts(paths: Sequence[Path], reading: Reading) -> list[pd.DataFrame]:
    """Each path is a recording's transcript, or a folder with one for each of its speakers."""
    read = []
    for path in paths:
        for file in (file for file in visible(path) if not _is_sound(file)) if path.is_dir() else [path]:
            with reading.attempt(file):
                check_size(file, reading.name(file), MAX_TRANSCRIPT_MB)
                faults = len(reading.problems)
                table = readers.read_transcript(file, reading)
                if table.empty and len(reading.problems) == faults:
                    raise reading.unreadable(file, "the file holds no utterances.")
                if path.is_dir() and (table["member"] == "").all():
                    table["member"] = file.stem
                read.append((path.name if path.is_dir() else file.stem, table))
    # Files such as case1_doctor and case1_patient, each of that one speaker, are one recording.
    stems = [_without_speaker(name, table) for name, table in read]
    return [
        table.assign(
            recording=table["recording"].replace("", (stem if stem and stems.count(stem) > 1 else name).strip())
        )
        for (name, table), stem in zip(read, stems, strict=True)
    ]


def _without_speaker(name: str, table: pd.DataFrame) -> str | None:
    speakers = table["member"].unique()
    if len(speakers) != 1 or not speakers[0] or not folded(name).endswith(folded(speakers[0])):
        return None
    rest = name[: -len(speakers[0])]
    return rest.rstrip("_-. ") if rest.endswith(("_", "-", ".", " ")) else None


def _is_sound(path: Path) -> bool:
    return path.suffix.lower() in decoding.SUFFIXES


def _read_audio(source: Source, named: list[Path], beside: list[Path], reading: Reading) -> None:
    """The audio folder's files always count. One beside its transcript counts where voice features are asked for."""
    if "utterances" not in source.tables:
        return
    recordings = source.tables["utterances"]["recording"].unique().tolist()
    found = list(_sounds(named, recordings))
    if reading.settings.voice or reading.settings.emobase:
        speakers = {"", *map(folded, source.tables["utterances"]["member"].unique())}
        taken = {folded(recording) for _, recording, _ in found}
        near = (sound for sound in _sounds(beside, recordings) if sound[1] in recordings)
        found += [sound for sound in near if folded(sound[1]) not in taken and folded(sound[2]) in speakers]
    for file, recording, member in found:
        with reading.attempt(file):
            source.add("audio", [audio_table(file, recording, member, reading)])


def _sounds(paths: list[Path], recordings: list[str]) -> Iterator[tuple[Path, str, str]]:
    for path in paths:
        if path.is_dir() and folded(path.name) in map(folded, recordings):
            yield from ((file, path.name, file.stem) for file in visible(path) if _is_sound(file))
        elif _is_sound(path):
            yield path, *owner(path.stem, recordings)
