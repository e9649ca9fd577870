"""A table with a header, read column by column. A cell that cannot be read becomes a fault with its line."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from teamdb.errors import InputError, nearest
from teamdb.etl.intake.reading import Reading
from teamdb.etl.sheets import cells
from teamdb.etl.sheets.grid import HEADER_ROWS, Grid, Row, read_grids
from teamdb.etl.sheets.headers import TIMES, Column, recognize, snake_case

_TOTALS = ("total", "totals", "grand_total", "sum", "mean", "average", "summe", "gesamt")
# The usual codes for "not measured" in statistics packages.
_MISSING_CODES = (-9999, -999, -99, -98, -88, -77, -66, -9, 77, 88, 98, 99, 999, 9999)
# How many rows are looked at to tell what a column holds, and which decimal mark a table uses.
_SAMPLE_ROWS = 1000
_MARK_SAMPLE_ROWS = 20_000


class Sheet:
    """`fields` has the column of each field that the header names, and `lines` each row's line in the file."""

    def __init__(self, path: Path, reading: Reading, grid: Grid, fields: tuple[str, ...]) -> None:
        """The grid's first row is the header."""
        self.path = path
        self.reading = reading
        self.title = grid.title
        self.file = f"{reading.name(path)} [{grid.title}]" if grid.title else reading.name(path)
        self.header_line, self._headers = grid.rows[0]
        self.fields = recognize(self._headers, fields, reading.settings.columns)
        self._delimiter = grid.delimiter

        width = max(index for index, text in enumerate(self._headers) if text) + 1
        rows = self._body(grid.rows[1:], width)
        self.lines = np.array([line for line, _ in rows], dtype=np.int64)
        self._columns = [[row[index] for _, row in rows] for index in range(width)]
        self._check_headers()
        for field, column in self.fields.items():
            self.use(column, field)

    def _body(self, below_header: list[Row], width: int) -> list[Row]:
        """The rows, each as wide as the header, without repeats of the header and without a last row of totals."""
        rows = []
        for line, row in below_header:
            if any(row[width:]):
                cause = f"the row has more cells than the header's {width}. Quote any cell that holds the separator."
                self.reading.fault(self.file, line, cause)
            elif row != self._headers:
                rows.append((line, row + [""] * (width - len(row))))
        if _ends_with_totals([row for _, row in rows]):
            line, _ = rows.pop()
            self.reading.notes.append(f"{self.file}: line {line} is taken as a row of totals and left out.")
        return rows

    def _check_headers(self) -> None:
        names = [snake_case(header) for header in self._headers[: len(self._columns)]]
        for index, name in enumerate(names):
            if name and name in names[:index]:
                self.reading.fault(self.file, self.header_line, f"two columns are named {self._headers[index]}.")
            if not name and index and any(self._columns[index]):
                self.reading.fault(self.file, self.header_line, f"column {index + 1} holds values but has no name.")

    def use(self, column: Column, becomes: str) -> None:
        self.reading.uses.append((self.file, column.header, becomes))

    def fault(self, row: int | np.integer, cause: str) -> None:
        self.reading.fault(self.file, self.lines[row], cause)

    def others(self) -> list[Column]:
        """The named columns that are none of the fields."""
        taken = {column.index for column in self.fields.values()}
        columns = (Column(index, header) for index, header in enumerate(self._headers) if index not in taken)
        return [column for column in columns if column.name and not column.name.startswith("unnamed_")]

    def ignore_others(self) -> None:
        for column in self.others():
            self.use(column, "ignored")
            self.reading.notes.append(f"{self.file}: the column {column.header} is not used.")

    def cells(self, column: Column | str) -> list[str]:
        """The text of a column, or of a field. A field that the sheet lacks is all blank."""
        if isinstance(column, Column):
            return self._columns[column.index]
        if column in self.fields:
            return self._columns[self.fields[column].index]
        return [""] * len(self.lines)

    def required(self, field: str) -> list[str]:
        """A field's text. Where the sheet has that column, every row must fill it."""
        values = self.cells(field)
        if field in self.fields:
            for row, value in enumerate(values):
                if not value:
                    self.fault(row, f"{self.fields[field].header} is empty.")
        return values

    def labels(self, column: Column) -> list[str]:
        """A column of words, with missing values blank."""
        return ["" if self.is_missing(cell) and cell.casefold() != "none" else cell for cell in self.cells(column)]

    def is_missing(self, cell: str) -> bool:
        return cell.casefold() in self._missing

    def holds_numbers(self, column: Column) -> bool:
        """Most cells decide, so that one typo is an error and does not turn a column of numbers into words."""
        filled = [cell for cell in self.cells(column)[:_SAMPLE_ROWS] if not self.is_missing(cell)]
        filled = filled or [cell for cell in self.cells(column) if not self.is_missing(cell)]
        return 2 * sum(cells.is_number(cell, self._mark) for cell in filled) >= len(filled)

    def numbers(self, column: Column) -> np.ndarray:
        """A column's numbers, with NaN where a value is missing."""
        values = self._parsed(column, lambda cell: cells.number(cell, self._mark))
        declared = self.reading.settings.missing or ()
        missing_codes = [cells.number(text, ".") for text in declared if cells.is_number(text, ".")]
        return np.where(np.isin(values, missing_codes), np.nan, values)

    def measurements(self, column: Column) -> np.ndarray:
        """As `numbers`, for values that get averaged: a code such as -99, far from the rest, must be declared."""
        values = self.numbers(column)
        if self.reading.settings.missing == []:
            return values
        for row in np.flatnonzero(_is_likely_code(values)):
            self.fault(
                row,
                f"{column.header} is {values[row]:g}, far from its other values.\n"
                f"If that marks a missing value, add missing = [{values[row]:g}] to study.toml. "
                "If it is real, add missing = [].",
            )
        return values

    def truths(self, field: str) -> np.ndarray:
        if field not in self.fields:
            return np.zeros(len(self.lines), dtype=bool)
        return self._each(self.fields[field], cells.truth) == 1

    def times_ms(self, field: str, *, required: bool = False) -> np.ndarray:
        """A field's times, with NaN for blanks. A date-time counts from 1970 until its recording is anchored."""
        if field not in self.fields:
            return np.full(len(self.lines), np.nan)
        column = self.fields[field]
        seconds = self._parsed(column, lambda cell: self._seconds(cell, column.unit_s), column.unit_s)
        if required:
            texts = self.cells(column)
            for row in np.flatnonzero(np.isnan(seconds)):
                if self.is_missing(texts[row]):
                    self.fault(row, f"{column.header} is empty.")
        return np.round(seconds * 1000)

    def _seconds(self, cell: str, unit_s: float) -> float:
        if cell not in self._instants:
            return cells.seconds(cell, self._mark, unit_s)
        if np.isnan(self._instants[cell]):
            raise ValueError("is not a date and time that can be read. Write it as 2024-03-01 14:05:30")
        return self._instants[cell]

    def table(self, start: str = "start", end: str = "end", *, timed: bool = False) -> pd.DataFrame:
        """The columns that every table of a study has. With `timed`, each row must give its times."""
        start_ms = self.times_ms(start, required=timed)
        if end not in self.fields and "duration" in self.fields:
            end_ms = start_ms + self.times_ms("duration", required=timed)
        elif end == start:
            end_ms = start_ms
        else:
            end_ms = self.times_ms(end, required=timed)
        first_times = (first or second for first, second in zip(self.cells(start), self.cells(end), strict=True))
        could_be_clock = [":" in time and cells.shows_hours(time) for time in first_times]
        return pd.DataFrame(
            {
                "recording": self.required("recording"),
                "start_ms": start_ms,
                "end_ms": end_ms,
                "clock": np.array(could_be_clock, dtype=bool),
                "file": self.file,
                "line": self.lines,
            }
        )

    @cached_property
    def _instants(self) -> dict[str, float]:
        """The date-times of all the time columns, read together so that day and month are in one order."""
        in_row_order = chain.from_iterable(zip(*map(self.cells, TIMES), strict=True))
        dated = list(dict.fromkeys(filter(cells.is_date, in_row_order)))
        return dict(zip(dated, cells.instants(dated), strict=True))

    @cached_property
    def _missing(self) -> frozenset[str]:
        return cells.BLANKS | {text.casefold() for text in self.reading.settings.missing or ()}

    @cached_property
    def _mark(self) -> str | None:
        """The table's decimal mark, if it shows one."""
        # A workbook's true numbers have no convention, so there only a comma shows how text was typed.
        telling = (cell for cell in self._sample(_MARK_SAMPLE_ROWS) if "," in cell or (self._delimiter and "." in cell))
        if mark := cells.decimal_mark(telling):
            return mark
        # Semicolons separate cells where the comma is the decimal mark.
        has_commas = any("," in cell and cells.is_number(cell, ",") for cell in self._sample(_SAMPLE_ROWS))
        return "," if self._delimiter == ";" and has_commas else None

    def _sample(self, rows: int) -> Iterator[str]:
        return chain.from_iterable(column[:rows] for column in self._columns)

    def _parsed(self, column: Column, parse: Callable[[str], float], unit: float = 1) -> np.ndarray:
        """As `_each`, with NaN for missing cells. A column of plain numbers, which are in `unit`, is read at once."""
        texts = self.cells(column)
        if self._mark != "," and "_" not in "".join(texts):
            with suppress(ValueError):
                values = np.array([text or "nan" for text in texts], dtype=np.float64)
                if not np.isinf(values).any():
                    return values * unit
        return self._each(column, lambda cell: np.nan if self.is_missing(cell) else parse(cell))

    def _each(self, column: Column, parse: Callable[[str], float]) -> np.ndarray:
        """Each cell's value. One that `parse` refuses is a fault, and NaN."""
        values = np.full(len(self.lines), np.nan)
        for row, cell in enumerate(self.cells(column)):
            try:
                values[row] = parse(cell)
            except ValueError as error:
                self.fault(row, f'{column.header} is "{cell[:60]}", which {error}.')
        return values


def _ends_with_totals(rows: list[list[str]]) -> bool:
    if len(rows) < 2:
        return False
    *above, last = rows
    index, label = next((index, cell) for index, cell in enumerate(last) if cell)
    return snake_case(label) in _TOTALS and all(row[index] != label for row in above)


def _is_likely_code(values: np.ndarray) -> np.ndarray:
    """For each value, whether it is a usual code for "missing" and lies far from the values that are none."""
    is_code = np.isin(values, _MISSING_CODES)
    rest = values[~is_code & ~np.isnan(values)]
    low = rest.min() if len(rest) else 0
    high = rest.max() if len(rest) else np.inf
    reach = max(high - low, min(abs(low), abs(high)))
    is_far = (values < low - reach) | (values > high + 2 * reach)
    is_lone_negative = (values <= -66) & (low >= 0)
    return is_code & (is_far | is_lone_negative)


@dataclass(frozen=True)
class WantedHeader:
    """A header may name any of `fields`, and must name one from each tuple in `needs`.

    `renamed` has the study's own header for a field.
    """

    fields: tuple[str, ...]
    needs: Sequence[tuple[str, ...]]
    renamed: dict[str, str]

    def lacking(self, row: list[str]) -> list[str]:
        """The first field of each need that the row does not meet."""
        return self._unmet(recognize(row, self.fields, self.renamed))

    def score(self, row: list[str]) -> int:
        """The higher, the more the row is like this header. A need counts for more than all other fields."""
        named = recognize(row, self.fields, self.renamed)
        return len(named) + 100 * (len(self.needs) - len(self._unmet(named)))

    def from_header(self, grid: Grid) -> Grid:
        """The grid from its likeliest header on."""

        def likelihood(index: int) -> tuple[int, int]:
            _, row = grid.rows[index]
            score = self.score(row)
            # A title may hold a column's name too, but fills fewer cells than the header does.
            return score, (len(row) - row.count("") if score else 0)

        header = max(range(min(len(grid.rows), HEADER_ROWS)), key=likelihood)
        return replace(grid, rows=grid.rows[header:])

    def _unmet(self, named: dict[str, Column]) -> list[str]:
        return [need[0] for need in self.needs if named.keys().isdisjoint(need)]


def read_sheets(path: Path, reading: Reading, fields: tuple[str, ...], needs: Sequence[tuple[str, ...]]) -> list[Sheet]:
    """The file's table, or each worksheet that is such a table. A header has one field from each tuple in `needs`."""
    wanted = WantedHeader(fields, needs, reading.settings.columns)
    grids = [wanted.from_header(grid) for grid in read_grids(path, reading, wanted.score) if grid.rows]
    if not grids:
        raise reading.unreadable(path, "the file is empty.")
    usable = []
    notes = []
    for grid in grids:
        _, header = grid.rows[0]
        if wanted.lacking(header):
            notes.append(f"{reading.name(path)}: the worksheet {grid.title} lacks the columns and is not read.")
        else:
            usable.append(grid)
    if not usable:
        raise _no_header(path, reading, wanted, [grid.rows[0] for grid in grids])
    reading.notes += notes
    return [Sheet(path, reading, grid, fields) for grid in usable]


def _no_header(path: Path, reading: Reading, wanted: WantedHeader, candidates: list[Row]) -> InputError:
    line, header = max(candidates, key=lambda row: wanted.score(row[1]))
    field = wanted.lacking(header)[0]
    name = wanted.renamed.get(field, field)
    return reading.unreadable(
        path,
        f"the header has no {name} column. {nearest(name, (cell[:40] for cell in header if cell))}\n"
        f'Rename the column, or name it under [columns] in study.toml, as in {field} = "My header".',
        line,
    )
