"""The errors that a user can cause and put right."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


class TeamdbError(Exception):
    """Something that the user can fix. The message gives the cause and the fix."""


class DatabaseError(TeamdbError):
    """Neo4j could not be reached, or would not run a statement."""


@dataclass(frozen=True)
class Problem:
    """One fault in one input file. Where a format is not read by lines, `line` names the entry, as in "segment 3"."""

    file: str
    line: int | str | None
    cause: str

    def __str__(self) -> str:
        place = f"line {self.line}" if isinstance(self.line, int) else self.line
        return f"{self.file}, {place}: {self.cause}" if self.line else f"{self.file}: {self.cause}"


class InputError(TeamdbError):
    """Every fault found in a study's files. `problems` has them all; the message has the first few of each file."""

    SHOWN_PER_FILE = 25

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(
            dict.fromkeys(problems), key=lambda p: (p.file, p.line if isinstance(p.line, int) else 0)
        )
        by_file: dict[str, list[Problem]] = {}
        for problem in self.problems:
            by_file.setdefault(problem.file, []).append(problem)
        lines: list[str] = []
        for file, found in by_file.items():
            lines += map(str, found[: self.SHOWN_PER_FILE])
            if len(found) > self.SHOWN_PER_FILE:
                lines.append(f"{file}: and {len(found) - self.SHOWN_PER_FILE:,} more.")
        super().__init__("\n".join([*lines, "Nothing was loaded."]))


def nearest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name closest to a wrong one, or else lists the known names."""
    folded = {candidate.casefold(): candidate for candidate in known}
    if close := difflib.get_close_matches(name.casefold(), folded, n=1):
        return f"Did you mean {folded[close[0]]}?"
    return f"Known: {some(sorted(folded.values()), 12)}." if folded else "There are none yet."


def some(names: Sequence[str], most: int = 8) -> str:
    """
    >>> some("abcde", 2), some("ab", 2)
    ('a, b and 3 more', 'a, b')
    """
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)
