"""Summing up notes of one kind, such as the same remark about 300 recordings.

Notes are plain sentences from anywhere in teamdb, so their kind is told from their words, and a new one needs no code.
"""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

_EXAMPLES = 2
# The share of their words that two notes of one kind have in common.
_ALIKE = 0.7


def summed_up(notes: Iterable[str]) -> list[str]:
    """The first notes of each kind, and a count of its others.

    >>> notes = [f"day{n}: {n} lines have no sender." for n in range(2, 9)] + ["The audio is not measured."]
    >>> print(*summed_up(notes), sep="\\n")
    day2: 2 lines have no sender.
    day3: 3 lines have no sender.
    … and 5 more notes like these. To see them all, add --full.
    The audio is not measured.
    """
    lines = []
    for kind in _by_kind(notes):
        # A count would take as much room as one more note.
        if len(kind) <= _EXAMPLES + 1:
            lines += kind
        else:
            lines += kind[:_EXAMPLES]
            lines.append(f"… and {len(kind) - _EXAMPLES:,} more notes like these. To see them all, add --full.")
    return lines


def _by_kind(notes: Iterable[str]) -> list[list[str]]:
    kinds: dict[tuple[str, ...], list[str]] = {}
    for note in notes:
        words = _wording(note)
        alike = (other for other in kinds if SequenceMatcher(None, other, words).ratio() >= _ALIKE)
        kinds.setdefault(next(alike, words), []).append(note)
    return list(kinds.values())


def _wording(note: str) -> tuple[str, ...]:
    """A note's words, without what differs within a kind: what it opens by naming, numbers, and a closing list."""
    sentence = note.partition(": ")[2] or note
    without_list = sentence.partition(": ")[0]
    return tuple(word for word in without_list.split() if not re.search(r"\d", word))
