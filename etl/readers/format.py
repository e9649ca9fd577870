"""What a reader declares about its format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from pathlib import Path

import pandas as pd

from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.settings import Settings
from teamdb.etl.sheets.grid import HEADER_ROWS


@dataclass(frozen=True)
class Content:
    """What a file is recognized by. `text` is blank if it is not text, and `first_bytes` are then all there is."""

    text: str
    settings: Settings
    first_bytes: bytes = b""

    @cached_property
    def top(self) -> list[str]:
        """The first lines, as they are."""
        return self.text.split("\n", HEADER_ROWS)[:HEADER_ROWS]

    @cached_property
    def filled_top(self) -> list[str]:
        """Those of the first lines that hold anything, without the space around them."""
        return [line.strip() for line in self.top if line.strip()]


class Match(IntEnum):
    """How well a file's content fits a format."""

    NO = 0
    # Other text may look like this by chance, so it counts only in a file with one of the format's suffixes.
    POSSIBLE = 1
    # It counts whatever the file is called.
    CERTAIN = 2

    @classmethod
    def certain_if(cls, fits: object) -> "Match":
        return cls.CERTAIN if fits else cls.NO


@dataclass(frozen=True)
class Growth:
    """How a file of a format is read while it is being written.

    `complete` says how many of the lines that are not yet read make whole entries. By default each line is one.
    `head_lines` is the most lines from the top that later entries need in order to be read, or None for all that
    come before the first utterance.
    """

    complete: Callable[[Sequence[str]], int] = len
    head_lines: int | None = None


@dataclass(frozen=True)
class Format:
    """`read` gives the table that `utterances` describes, and imports any parsing library itself.

    A format without `shows_overlaps` mostly puts one speaker after another, whatever happened, so a file with no
    overlap does not show that there was none. A format without `growth` can be read only once it is finished.
    """

    name: str
    suffixes: tuple[str, ...]
    recognize: Callable[[Content], Match]
    read: Callable[[Path, Reading], pd.DataFrame]
    shows_overlaps: bool = True
    growth: Growth | None = None
