"""Messages and progress, on standard error."""

from __future__ import annotations

import logging
import sys
import textwrap
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from teamdb.cli.terminal.layout import WIDTH
from teamdb.cli.terminal.repeats import summed_up
from teamdb.system.inert import for_terminal

_PROGRESS_LOGGER = "teamdb.system.progress"
# Outside a terminal, progress is a line at most this often.
_QUIET_S = 10


def say(message: str) -> None:
    """Print a message as it is, so that a path or command in it can be copied."""
    print(for_terminal(message, keep="\n"), file=sys.stderr)


def say_wrapped(message: str) -> None:
    """Further lines are indented, so that each message's start stands out. No word is split."""
    for line in for_terminal(message, keep="\n").split("\n"):
        say(textwrap.fill(line, WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False))


@contextmanager
def repeats_summed_up(*, unless: bool) -> Iterator[None]:
    """Meanwhile, warnings wait for the next other message or the end, and are then summed up by kind."""
    handlers = [handler for handler in logging.getLogger("teamdb").handlers if isinstance(handler, Messages)]
    for handler in handlers:
        handler.holds_warnings = not unless
    try:
        yield
    finally:
        for handler in handlers:
            handler.holds_warnings = False
            handler.say_held()


class Messages(logging.Handler):
    """Shows teamdb's log. Progress is a bar in a terminal, and elsewhere a line for each slow quarter."""

    def __init__(self) -> None:
        super().__init__()
        self.holds_warnings = False
        self._held: list[str] = []
        # By label, since one job can run inside another.
        self._bars: dict[str, Any] = {}
        self._quarter_said = 0
        self._said_at_s = 0.0

    def emit(self, record: logging.LogRecord) -> None:
        if self.holds_warnings and record.levelno == logging.WARNING:
            self._held.append(record.getMessage())
            return
        self.say_held()
        if record.name == _PROGRESS_LOGGER:
            show = self._draw_bar if sys.stderr.isatty() else self._say_progress
            progress = vars(record)
            show(progress["label"], progress["done"], progress["total"])
        else:
            say_wrapped(record.getMessage())

    def say_held(self) -> None:
        for message in summed_up(self._held):
            say_wrapped(message)
        self._held.clear()

    def _draw_bar(self, label: str, done: int, total: int) -> None:
        from tqdm import tqdm

        if done == 0:
            form = "{l_bar}{bar}| {elapsed}<{remaining}"
            self._bars[label] = tqdm(
                desc=for_terminal(label), total=total, leave=False, bar_format=form, smoothing=0.02
            )
        bar = self._bars[label]
        bar.update(done - bar.n)
        if done == total:
            bar.close()

    def _say_progress(self, label: str, done: int, total: int) -> None:
        quarter = 4 * done // total
        if done == 0:
            say(f"{label} …")
        elif quarter > self._quarter_said and time.monotonic() - self._said_at_s >= _QUIET_S:
            say(f"{label}: {done / total:.0%}")
        else:
            return
        self._quarter_said = quarter
        self._said_at_s = time.monotonic()
