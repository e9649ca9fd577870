"""Reading a study folder, or one transcript, into a `Source`."""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from teamdb.etl import readers
from teamdb.etl.reading import Reading
from teamdb.etl.sheets import grid
from teamdb.etl.sheets.measures import read_measures
from teamdb.etl.sheets.members import read_members
from teamdb.etl.sheets.ratings import read_ratings
from teamdb.etl.sheets.spans import read_spans
from teamdb.etl.source import Source

_SHEETS: dict[str, Callable[[Path, Reading], list[pd.DataFrame]]] = {
    "members": read_members,
    "spans": read_spans,
    "ratings": read_ratings,
    "features": read_measures,
}
_DOCUMENT = re.compile(r"(readme|licen[cs]e|source|expected)\b|.*\.(md|pdf|html|pfsx|docx)$", re.IGNORECASE)


def visible(folder: Path) -> list[Path]:
    """A folder's entries, without hidden files and those that Office, macOS and Windows leave behind."""
    litter = ("thumbs.db", "desktop.ini", "__macosx")
    entries = (path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    return sorted(path for path in entries if path.name.lower() not in litter)


def entry(folder: Path, name: str) -> Path | None:
    """A folder's entry of this name, in any letter case."""
    return next((path for path in visible(folder) if path.name.lower() == name), None)


def read_source(path: Path, reading: Reading) -> Source:
    source = Source()
    if path.is_file():
        source.add("utterances", _transcripts([path], reading))
        return source

    unread = []
    for found in visible(path):
        kind = re.split(r"[\W_]", found.name.lower())[0]
        if kind in _SHEETS and (found.is_dir() or found.suffix.lower() in grid.SUFFIXES):
            for file in visible(found) if found.is_dir() else [found]:
                with reading.attempt(file):
                    source.add(kind, _SHEETS[kind](file, reading))
        elif found.suffix.lower() in readers.SUFFIXES and not _DOCUMENT.match(found.name):
            unread.append(found)

    if folder := entry(path, "transcripts"):
        files = [file for file in visible(folder) if not _DOCUMENT.match(file.name)]
        for file in unread:
            if file.stem.lower() not in ("transcript", "transcripts"):
                reading.notes.append(f"{file.name} is not read: it is not in transcripts/ or named as a sheet.")
    else:
        files = unread
    source.add("utterances", _transcripts(files, reading))
    if not files:
        reading.fault(path.name, None, "the folder has no transcripts. Put them in a folder named transcripts.")
    return source


def _transcripts(paths: list[Path], reading: Reading) -> list[pd.DataFrame]:
    tables = []
    for path in paths:
        for file in visible(path) if path.is_dir() else [path]:
            with reading.attempt(file):
                faults = len(reading.problems)
                table = readers.read_transcript(file, reading)
                if table.empty and len(reading.problems) == faults:
                    raise reading.unreadable(file, "the file holds no utterances.")
                if path.is_dir() and (table["member"] == "").all():
                    table["member"] = file.stem
                named = path.name if path.is_dir() else file.stem
                tables.append(table.assign(recording=table["recording"].replace("", named.strip())))
    return tables
