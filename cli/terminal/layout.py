"""Fitting text and tables into the width of a terminal. Widths count a wide character, as in Chinese, as two."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from rich.cells import cell_len, set_cell_size

if TYPE_CHECKING:
    from rich.console import Console

WIDTH = 100

_GAP = "  "
# Words up to this long stay whole where there is room, as a name such as a UUID should.
_LONG_WORD = 40
# A table in which even words of this length would be split is shown as records.
_SHORT_WORD = 20


@dataclass(frozen=True)
class Column:
    name: str
    cells: Sequence[str]
    is_numeric: bool

    @property
    def full_width(self) -> int:
        return max(map(cell_len, [self.name, *self.cells]))

    def least_width(self, kept_whole: int) -> int:
        longest_word = max((cell_len(word) for cell in self.cells for word in cell.split()), default=0)
        return max(cell_len(self.name), min(longest_word, kept_whole), 1)


def wrapped(text: str, width: int = WIDTH, most_lines: int | None = None) -> list[str]:
    """
    >>> wrapped("one two three", 8), wrapped("one two three", 8, most_lines=1)
    (['one two', 'three'], ['one two…'])
    """
    if cell_len(text) <= width:
        return [text]
    console = _console()
    as_text = console.render_str(text)
    lines = [line.plain.rstrip() for line in as_text.wrap(console, width, overflow="fold")]
    if most_lines and len(lines) > most_lines:
        lines = lines[:most_lines]
        lines[-1] = set_cell_size(lines[-1], width - 1).rstrip() + "…"
    return lines


@cache
def _console() -> "Console":
    """It takes text as it is. Importing it would add a third to the time of `--help`."""
    from rich.console import Console

    return Console(width=WIDTH, markup=False, emoji=False, highlight=False)


def hanging(label: str, text: str, most_lines: int | None = None) -> list[str]:
    """The label, and beside it the text, which wraps under its own start."""
    indent = cell_len(label)
    first, *rest = wrapped(text, WIDTH - indent, most_lines)
    return [(label + first).rstrip(), *(" " * indent + line for line in rest)]


def table_lines(columns: Sequence[Column], most_lines: int | None = None) -> list[str]:
    """A table whose text wraps to fit, or one record after another if even that is too wide.

    A cell that takes more than `most_lines` is cut, with a mark.
    """
    widths = _fitting_widths(columns, _LONG_WORD) or _fitting_widths(columns, _SHORT_WORD)
    if widths is None:
        return _records(columns, most_lines)
    lines = _row_lines([column.name for column in columns], columns, widths, None)
    lines.append(_GAP.join("-" * width for width in widths))
    for row in zip(*(column.cells for column in columns), strict=True):
        lines += _row_lines(row, columns, widths, most_lines)
    return lines


def _fitting_widths(columns: Sequence[Column], kept_whole: int) -> list[int] | None:
    """The widest columns give way first."""
    room = WIDTH - len(_GAP) * (len(columns) - 1)
    least = [column.least_width(kept_whole) for column in columns]
    full = [column.full_width for column in columns]
    for limit in range(WIDTH, 0, -1):
        widths = [max(narrowest, min(widest, limit)) for narrowest, widest in zip(least, full, strict=True)]
        if sum(widths) <= room:
            return widths
    return None


def _row_lines(row: Sequence[str], columns: Sequence[Column], widths: list[int], most_lines: int | None) -> list[str]:
    cells = [wrapped(text, width, most_lines) for text, width in zip(row, widths, strict=True)]
    lines = []
    for number in range(max(map(len, cells))):
        pieces = []
        for cell, column, width in zip(cells, columns, widths, strict=True):
            text = cell[number] if number < len(cell) else ""
            padding = " " * (width - cell_len(text))
            pieces.append(padding + text if column.is_numeric else text + padding)
        lines.append(_GAP.join(pieces).rstrip())
    return lines


def _records(columns: Sequence[Column], most_lines: int | None) -> list[str]:
    name_width = min(max(cell_len(column.name) for column in columns), WIDTH // 2)
    lines = []
    for number in range(len(columns[0].cells)):
        lines.append(f"-- row {number + 1} ".ljust(name_width, "-"))
        for column in columns:
            *name_start, name_end = wrapped(column.name, name_width)
            lines += name_start
            lines += hanging(set_cell_size(name_end, name_width) + _GAP, column.cells[number], most_lines)
    return lines
