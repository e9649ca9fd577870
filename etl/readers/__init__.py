"""Telling a transcript's format from its content, and reading it. Nothing outside this package knows a format."""

from pathlib import Path

import pandas as pd

from teamdb.errors import InputError
from teamdb.etl.intake.reading import Reading
from teamdb.etl.readers.format import Content, Format, Match
from teamdb.etl.readers.formats import captions, chat, elan, recognizer, rttm, stm, table, textgrid

# Where neither the content nor the suffix decides between two formats, the earlier one is taken.
FORMATS = [
    captions.SRT,
    captions.WEBVTT,
    recognizer.JSON,
    elan.ELAN,
    textgrid.TEXTGRID,
    rttm.RTTM,
    stm.STM,
    chat.CHAT_LOG,
    table.DELIMITED,
    table.WORKBOOK,
]

# A stream has no name, so it is taken as a plain text file is.
PLAIN_TEXT = ".txt"


def suffixes() -> list[str]:
    return sorted({suffix for form in FORMATS for suffix in form.suffixes})


def with_suffix(suffix: str) -> list[Format]:
    return [form for form in FORMATS if suffix.lower() in form.suffixes]


def recognized(content: Content, suffix: str) -> Format | None:
    """The format that fits the content best.

    The suffix breaks a tie. A file that fits no format is given to its suffix's, which can say what is wrong with it.
    """
    by_suffix = with_suffix(suffix)
    matches = {form: form.recognize(content) for form in FORMATS}
    candidates = [form for form in FORMATS if matches[form] is Match.CERTAIN or form in by_suffix]
    return max(candidates, key=lambda form: (matches[form], form in by_suffix), default=None)


def unrecognized(path: Path, reading: Reading) -> InputError:
    return reading.unreadable(path, f"this is not a transcript format that teamdb reads: {', '.join(suffixes())}.")


def read_transcript(path: Path, reading: Reading) -> pd.DataFrame:
    """The file's utterances, in the table that `utterances` describes."""
    if _is_backup(path):
        cause = "this is named as a backup of a transcript. Move it elsewhere, or rename it if it is to be read."
        raise reading.unreadable(path, cause)
    first_bytes = reading.first_bytes(path)
    try:
        text = reading.text(path)
    except InputError:
        # Some formats are not text. The reader of one that is raises this error again.
        text = None
    form = recognized(Content(text or "", reading.settings, first_bytes), path.suffix)
    if form is None:
        raise unrecognized(path, reading)
    with reading.holding(path, text):
        return read_as(form, path, reading)


def read_as(form: Format, path: Path, reading: Reading) -> pd.DataFrame:
    return form.read(path, reading).assign(shows_overlaps=form.shows_overlaps)


def _is_backup(path: Path) -> bool:
    """An editor's copy has a transcript's content, and would count the meeting twice.

    >>> [_is_backup(Path(name)) for name in ("a.eaf.001", "a.csv~", "a.vtt.txt", "a.dat")]
    [True, True, False, False]
    """
    if with_suffix(path.suffix):
        return False
    return path.name.endswith("~") or any(with_suffix(suffix) for suffix in path.suffixes)
