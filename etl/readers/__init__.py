"""One reader for each transcript format. Every reader returns the table that `utterances` describes."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import pandas as pd

from teamdb.etl.intake.reading import Reading
from teamdb.etl.sheets import grid

_MODULES = {
    **dict.fromkeys(grid.SUFFIXES, "table"),
    **dict.fromkeys((".txt", ".log"), "chat"),
    **dict.fromkeys((".vtt", ".srt"), "captions"),
    ".rttm": "rttm",
    ".stm": "stm",
    ".json": "recognizer",
    ".eaf": "elan",
    ".textgrid": "textgrid",
}
SUFFIXES = tuple(_MODULES)


def read_transcript(path: Path, reading: Reading) -> pd.DataFrame:
    if path.suffix.lower() not in _MODULES:
        raise reading.unreadable(path, f"this is not a transcript format that teamdb reads: {', '.join(SUFFIXES)}.")
    # Imported here because each format brings its own parsing library.
    read: Callable[[Path, Reading], pd.DataFrame] = import_module(f"{__name__}.{_MODULES[path.suffix.lower()]}").read
    return read(path, reading)
