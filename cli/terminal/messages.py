"""Messages and progress, on standard error."""

from __future__ import annotations

import logging
import sys
from typing import Any

from teamdb.system.inert import for_terminal


def say(message: str) -> None:
    print(for_terminal(message, keep="\n"), file=sys.stderr)


class Messages(logging.Handler):
    """Shows teamdb's log. Progress is a bar in a terminal, and elsewhere a line for each quarter."""

    def __init__(self) -> None:
        super().__init__()
        self._bar: Any = None
        self._quarter = 0

    def emit(self, record: logging.LogRecord) -> None:
        if record.name != "teamdb.system.progress":
            say(record.getMessage())
        elif sys.stderr.isatty():
            self._draw(*(getattr(record, key) for key in ("label", "done", "total")))
        else:
            self._print(*(getattr(record, key) for key in ("label", "done", "total")))

    def _draw(self, label: str, done: int, total: int) -> None:
        from tqdm import tqdm

        if done == 0:
            form = "{l_bar}{bar}| {elapsed}<{remaining}"
            self._bar = tqdm(desc=for_terminal(label), total=total, leave=False, bar_format=form, smoothing=0.02)
        self._bar.update(done - self._bar.n)
        if done == total:
            self._bar.close()

    def _print(self, label: str, done: int, total: int) -> None:
        quarter = 4 * done // total
        if done == 0 or quarter > self._quarter:
            say(f"{label}: {done / total:.0%}")
        self._quarter = quarter
