"""Reading a growing transcript with the ordinary readers, a few lines at a time."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from teamdb.errors import InputError, TeamdbError
from teamdb.etl import readers
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.settings import Settings
from teamdb.etl.intake.text import decoded
from teamdb.etl.readers import private
from teamdb.etl.sheets.grid import HEADER_ROWS

log = logging.getLogger(__name__)

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".log", ".vtt", ".srt", ".rttm", ".stm")
# Readers tell a format's habits from what they see, so new lines are read with this many of those before.
_CONTEXT_LINES = 120
_QUOTED_CELL = re.compile(r'(^|[,;\t|])"')


@dataclass
class _InMemory(Reading):
    content: str = ""

    def text(self, path: Path) -> str:
        return self.content


class GrowingTranscript:
    """A line that cannot be read is reported and passed over, since the meeting goes on."""

    def __init__(self, name: str, suffix: str | None, settings: Settings) -> None:
        """Without a `suffix`, the first lines show the format."""
        if suffix is not None and suffix.lower() not in SUFFIXES:
            raise TeamdbError(f"{name} cannot be read while it grows. Use --replay, or one of {', '.join(SUFFIXES)}.")
        self._name, self._suffix, self._settings = name, suffix and suffix.lower(), settings
        self._lines: list[str] = []
        self._half, self._read = b"", 0
        self._head: int | None = None
        self._has_private = False

    def add(self, block: bytes, *, last: bool = False) -> list[dict[str, Any]]:
        """The utterances that this block completes."""
        whole, newline, self._half = (self._half + block + b"\n" * (last and bool(self._half))).rpartition(b"\n")
        if newline:
            self._take(whole + newline)
        complete = len(self._lines) if last else self._complete()
        if complete <= self._read:
            return []
        head = self._head or 0
        start = max(head, self._read - _CONTEXT_LINES) if self._head is not None else 0
        try:
            table, reading = self._parsed(self._lines[:head] + self._lines[start:complete])
        except InputError:
            # A title may come before the header.
            if self._head is None and not last and complete < HEADER_ROWS:
                return []
            raise
        self._has_private |= bool(private.notes(reading))
        faulty = {problem.line: problem.cause for problem in reading.problems}
        for line, cause in faulty.items():
            if isinstance(line, int) and line + start - head > self._read:
                log.warning("%s, line %d: %s It is left out.", self._name, line + start - head, cause)
        if self._head is None and len(table):
            # A table needs its header again. Captions need only their first line.
            self._head = min(1, int(table["line"].min()) - 1) if self._is_captions() else int(table["line"].min()) - 1
        table = table[~table["line"].isin(faulty)].assign(line=lambda rows: rows["line"] + start - head)
        new, self._read = table[table["line"] > self._read], complete
        return new.to_dict("records")

    def whole(self) -> list[dict[str, Any]]:
        """Every utterance so far, as they read with the whole transcript in view. Says how many were private."""
        if self._head is None and not self._has_private:
            return []
        table, reading = self._parsed(self._lines[: self._read])
        private.warn(reading)
        return table[~table["line"].isin([problem.line for problem in reading.problems])].to_dict("records")

    def _take(self, content: bytes) -> None:
        """Add whole lines. Nothing can be told from a first one that is not text."""
        try:
            self._lines += decoded(content, self._name, self._settings.encoding).split("\n")[:-1]
        except InputError:
            if len(lines := content.splitlines(keepends=True)) > 1:
                for line in lines:
                    self._take(line)
                return
            if not self._lines:
                raise TeamdbError(
                    f"{self._name} must be in UTF-8 or Windows-1252 to be followed. For UTF-16, use --replay."
                ) from None
            self._lines.append("")
            log.warning("%s, line %d: this is not text. It is left out.", self._name, len(self._lines))

    def _complete(self) -> int:
        """A cue is complete at a blank line, and a row with an open quotation once that closes, or after ten lines."""
        count = len(self._lines)
        if self._is_captions():
            return next((at for at in range(count, self._read, -1) if not self._lines[at - 1].strip()), self._read)
        complete, quotes = self._read, 0
        for at in range(self._read, count):
            quotes += self._lines[at].count('"') if quotes % 2 or _QUOTED_CELL.search(self._lines[at]) else 0
            if quotes % 2 == 0 or at - complete >= 10:
                complete, quotes = at + 1, 0
        return complete

    def _is_captions(self) -> bool:
        return self._format() in (".vtt", ".srt")

    def _format(self) -> str:
        top = [line.strip() for line in self._lines[:HEADER_ROWS]]
        if self._suffix or not any(top):
            return self._suffix or ".txt"
        first = next(filter(None, top))
        signs = {".vtt": first.startswith("WEBVTT"), ".srt": first.isdigit(), ".rttm": first.startswith("SPEAKER ")}
        return next((suffix for suffix, shown in signs.items() if shown), ".txt")

    def _parsed(self, lines: list[str]) -> tuple[pd.DataFrame, Reading]:
        reading = _InMemory(Path(), self._settings, content="\n".join([*lines, ""]))
        return readers.read_transcript(
            Path(self._name if self._suffix else self._name + self._format()), reading
        ), reading
