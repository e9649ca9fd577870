"""Reading a growing transcript with the ordinary readers, a few lines at a time."""

import logging
from pathlib import Path

import pandas as pd

from teamdb.errors import InputError, TeamdbError
from teamdb.etl import readers
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.settings import Settings
from teamdb.etl.intake.source import Row
from teamdb.etl.intake.text import decoded
from teamdb.etl.readers import private
from teamdb.etl.readers.format import Content, Format, Growth
from teamdb.etl.sheets.grid import HEADER_ROWS

log = logging.getLogger(__name__)

# Readers tell a format's habits from what they see, so new lines are read with this many of those before.
_CONTEXT_LINES = 120


class GrowingTranscript:
    """A line that cannot be read is reported and passed over, since the meeting goes on."""

    def __init__(self, name: str, suffix: str | None, settings: Settings) -> None:
        """A stream has no `suffix`."""
        self._name = name
        self._suffix = readers.PLAIN_TEXT if suffix is None else suffix
        self._settings = settings
        self._lines: list[str] = []
        self._unfinished_line = b""
        self._lines_read = 0
        self._has_private = False
        self._format: Format | None = None
        # How many lines from the top are read again with each new entry. The first utterance settles it.
        self._head_lines: int | None = None
        # A file that is still empty, or is not text, can be refused only by its name.
        if formats := readers.with_suffix(self._suffix):
            self._growth(formats[0])

    def add(self, block: bytes, *, last: bool = False) -> list[Row]:
        """The utterances that this block completes."""
        self._take_block(block, last=last)
        if len(self._lines) == self._lines_read:
            return []
        try:
            return self._new_utterances(last=last)
        except InputError:
            # A title may come before the header, and too few lines may not show the format.
            if self._head_lines is None and not last and len(self._lines) < HEADER_ROWS:
                return []
            raise

    def whole(self) -> list[Row]:
        """Every utterance so far, as they read with the whole transcript in view. Says how many were private."""
        if self._head_lines is None and not self._has_private:
            return []
        table, reading = self._parsed(self._lines[: self._lines_read])
        private.warn(reading)
        return _without_faults(table, reading).to_dict("records")

    def _take_block(self, block: bytes, *, last: bool) -> None:
        content = self._unfinished_line + block
        if last and self._unfinished_line:
            content += b"\n"
        finished, line_end, self._unfinished_line = content.rpartition(b"\n")
        if line_end:
            self._take_lines(finished + line_end)

    def _take_lines(self, content: bytes) -> None:
        try:
            self._lines += decoded(content, self._name, self._settings.encoding).split("\n")[:-1]
        except InputError:
            lines = content.splitlines(keepends=True)
            if len(lines) == 1:
                self._pass_over_line()
                return
            for line in lines:
                self._take_lines(line)

    def _pass_over_line(self) -> None:
        """A line that is not text keeps its number. If it is the first, nothing can be told about the rest."""
        if not self._lines:
            raise TeamdbError(
                f"{self._name} must be in UTF-8 or Windows-1252 to be followed. For UTF-16, use --replay."
            ) from None
        self._lines.append("")
        log.warning("%s, line %d: this is not text. It is left out.", self._name, len(self._lines))

    def _new_utterances(self, *, last: bool) -> list[Row]:
        growth = self._growth(self._recognized())
        unread = self._lines[self._lines_read :]
        stop = self._lines_read + (len(unread) if last else growth.complete(unread))
        if stop == self._lines_read:
            return []

        head = self._head_lines or 0
        start = 0 if self._head_lines is None else max(head, self._lines_read - _CONTEXT_LINES)
        skipped = start - head
        table, reading = self._parsed(self._lines[:head] + self._lines[start:stop])
        self._has_private |= bool(private.notes(reading))
        self._warn_of_new_faults(reading, skipped)
        if self._head_lines is None and len(table):
            above_first = int(table["line"].min()) - 1
            self._head_lines = above_first if growth.head_lines is None else min(above_first, growth.head_lines)

        table = _without_faults(table, reading)
        table = table.assign(line=table["line"] + skipped)
        new = table[table["line"] > self._lines_read]
        self._lines_read = stop
        return new.to_dict("records")

    def _warn_of_new_faults(self, reading: Reading, skipped: int) -> None:
        """The reader did not see the `skipped` lines, so its line numbers are that much too low."""
        causes = {problem.line: problem.cause for problem in reading.problems}
        for line, cause in causes.items():
            if isinstance(line, int) and line + skipped > self._lines_read:
                log.warning("%s, line %d: %s It is left out.", self._name, line + skipped, cause)

    def _recognized(self) -> Format:
        """Until an utterance has been read, each new line may show the format to be another."""
        if self._head_lines is None:
            self._format = readers.recognized(Content("\n".join(self._lines), self._settings), self._suffix)
        if self._format is None:
            raise readers.unrecognized(Path(self._name), Reading(Path()))
        return self._format

    def _growth(self, form: Format) -> Growth:
        """Refuses a format that cannot be followed."""
        if form.growth is None:
            growing = ", ".join(other.name for other in readers.FORMATS if other.growth)
            raise TeamdbError(f"{self._name} cannot be read while it grows. Use --replay, or one of: {growing}.")
        return form.growth

    def _parsed(self, lines: list[str]) -> tuple[pd.DataFrame, Reading]:
        path = Path(self._name)
        reading = Reading(Path(), self._settings)
        with reading.holding(path, "\n".join([*lines, ""])):
            return readers.read_as(self._recognized(), path, reading), reading


def _without_faults(table: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    return table[~table["line"].isin([problem.line for problem in reading.problems])]
