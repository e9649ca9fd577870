"""What the readers of one study share: its settings, and a record of what they found."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from teamdb.errors import InputError, Problem
from teamdb.etl.intake.settings import Settings
from teamdb.etl.intake.text import read_text

_FIRST_BYTES = 1 << 16


@dataclass
class Reading:
    """Faults are gathered here and raised together, so that a user can fix them all in one go."""

    root: Path
    settings: Settings = field(default_factory=Settings)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # For each column or tier: its file, its name, and what becomes of it.
    uses: list[tuple[str, str, str]] = field(default_factory=list)
    # For each transcript that says so, and each media file that it names: where its time 0 lies in that file.
    media_origins_ms: dict[str, dict[str, int]] = field(default_factory=dict)
    _held_texts: dict[Path, str] = field(default_factory=dict, repr=False)

    def name(self, path: Path) -> str:
        """How messages refer to a file."""
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def text(self, path: Path) -> str:
        if path in self._held_texts:
            return self._held_texts[path]
        return read_text(path, self.name(path), self.settings.encoding)

    def first_bytes(self, path: Path) -> bytes:
        """For telling what a file is that may not be text. One whose text is held has none."""
        if path in self._held_texts:
            return b""
        with path.open("rb") as file:
            return file.read(_FIRST_BYTES)

    @contextmanager
    def holding(self, path: Path, text: str | None) -> Iterator[None]:
        """Within this, `text` stands for the file, which is not decoded again and need not exist."""
        if text is not None:
            self._held_texts[path] = text
        try:
            yield
        finally:
            self._held_texts.pop(path, None)

    def fault(self, file: str, line: int | np.integer | str | None, cause: str) -> None:
        place = line if line is None or isinstance(line, str) else int(line)
        self.problems.append(Problem(file, place, cause))

    def fault_rows(self, rows: pd.DataFrame, cause: str) -> None:
        """A fault for each row. `cause` is a format string over the row's columns."""
        for row in rows.to_dict("records"):
            self.fault(row["file"], row["line"], cause.format_map(row))

    def faulty_files(self) -> set[str]:
        return {problem.file for problem in self.problems}

    def unreadable(self, path: Path, cause: str, line: int | str | None = None) -> InputError:
        """The error for a fault that leaves the rest of the file without meaning."""
        return InputError([Problem(self.name(path), line, cause)])

    @contextmanager
    def attempt(self, path: Path) -> Iterator[None]:
        """Read one file, and go on to the next if it cannot be read."""
        try:
            yield
        except InputError as error:
            self.problems += error.problems
        except OSError as error:
            self.fault(self.name(path), None, f"the file cannot be read: {error.strerror}.")

    def finish(self) -> None:
        """Raise all the faults so far, if there are any."""
        if self.problems:
            raise InputError(self.problems)
