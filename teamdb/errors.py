"""The errors that a user can cause and put right."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby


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
        self.problems = sorted(dict.fromkeys(problems), key=_file_and_line)
        lines: list[str] = []
        for file, group in groupby(self.problems, key=lambda problem: problem.file):
            in_file = list(group)
            lines += map(str, in_file[: self.SHOWN_PER_FILE])
            if len(in_file) > self.SHOWN_PER_FILE:
                lines.append(f"{file}: and {len(in_file) - self.SHOWN_PER_FILE:,} more.")
        super().__init__("\n".join([*lines, "Nothing was loaded."]))


def _file_and_line(problem: Problem) -> tuple[str, int]:
    return problem.file, problem.line if isinstance(problem.line, int) else 0


def nearest(name: str, candidates: Iterable[str]) -> str:
    """A sentence that offers the candidate closest to a wrong name, or else lists the candidates."""
    by_lower_case = {candidate.casefold(): candidate for candidate in candidates}
    if not by_lower_case:
        return "There are none yet."
    closest = difflib.get_close_matches(name.casefold(), by_lower_case, n=1)
    if closest:
        return f"Did you mean {by_lower_case[closest[0]]}?"
    return f"Known: {some(sorted(by_lower_case.values()), 12)}."


def some(names: Sequence[str], most: int = 8) -> str:
    """The first names of a list, for a message.

    >>> some("abcde", 2), some("ab", 2)
    ('a, b and 3 more', 'a, b')
    """
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown
