"""A table with a header, read column by column. A cell that cannot be read becomes a fault with its line."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from teamdb.errors import nearest
from teamdb.etl.intake.reading import Reading
from teamdb.etl.sheets import cells
from teamdb.etl.sheets.grid import HEADER_ROWS, Grid, read_grids
from teamdb.etl.sheets.headers import TIMES, Column, recognize, snake_case

_TOTALS = ("total", "totals", "grand_total", "sum", "mean", "average", "summe", "gesamt")
# The usual codes for "not measured" in statistics packages.
_MISSING_CODES = (-9999, -999, -99, -98, -88, -77, -66, -9, 77, 88, 98, 99, 999, 9999)


class Sheet:
    def __init__(self, path: Path, reading: Reading, grid: Grid, header: int, fields: tuple[str, ...]) -> None:
        self.path, self.reading, self.title, self._delimiter = path, reading, grid.title, grid.delimiter
        self.file = reading.name(path) + (f" [{grid.title}]" if grid.title else "")
        self.header_line, headers = grid.rows[header]
        self.fields = recognize(headers, fields, reading.settings.columns)
        self._headers = headers
        width = max(index for index, text in enumerate(headers) if text) + 1
        rows = []
        for line, row in grid.rows[header + 1 :]:
            if any(row[width:]):
                cause = f"the row has more cells than the header's {width}. Quote any cell that holds the separator."
                reading.fault(self.file, line, cause)
            elif row != headers:
                rows.append((line, row + [""] * (width - len(row))))
        if len(rows) > 1 and _is_total(rows[-1][1], [row for _, row in rows[:-1]]):
            reading.notes.append(f"{self.file}: line {rows.pop()[0]} is taken as a row of totals and left out.")
        self.lines = np.array([line for line, _ in rows], dtype=np.int64)
        self._columns = [[row[index] for _, row in rows] for index in range(width)]
        self._check_headers()

    def _check_headers(self) -> None:
        names = [snake_case(header) for header in self._headers[: len(self._columns)]]
        for index, name in enumerate(names):
            if name and name in names[:index]:
                self.reading.fault(self.file, self.header_line, f"two columns are named {self._headers[index]}.")
            if not name and index and any(self._columns[index]):
                self.reading.fault(self.file, self.header_line, f"column {index + 1} holds values but has no name.")
        for field, column in self.fields.items():
            self.use(column, field)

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
        """A column's text. A field that the sheet lacks is all blank."""
        found = self.fields.get(column) if isinstance(column, str) else column
        return self._columns[found.index] if found else [""] * len(self.lines)

    def required(self, field: str) -> list[str]:
        """A field's text. Where the sheet has that column, every row must fill it."""
        values = self.cells(field)
        if field in self.fields:
            for row in (row for row, value in enumerate(values) if not value):
                self.fault(row, f"{self.fields[field].header} is empty.")
        return values

    def labels(self, column: Column) -> list[str]:
        """A column of words, with missing values blank."""
        return ["" if self.is_missing(cell) and cell.casefold() != "none" else cell for cell in self.cells(column)]

    def is_missing(self, cell: str) -> bool:
        return cell.casefold() in self._missing

    def holds_numbers(self, column: Column) -> bool:
        """Most cells decide, so that one typo is an error and does not turn a column of numbers into words."""
        filled = [cell for cell in self.cells(column)[:1000] if not self.is_missing(cell)]
        filled = filled or [cell for cell in self.cells(column) if not self.is_missing(cell)]
        return 2 * sum(cells.is_number(cell, self._mark) for cell in filled) >= len(filled)

    def numbers(self, column: Column) -> np.ndarray:
        """A column's numbers, with NaN where a value is missing."""
        values = self._parsed(column, lambda cell: cells.number(cell, self._mark))
        markers = [
            cells.number(text, ".") for text in self.reading.settings.missing or () if cells.is_number(text, ".")
        ]
        return np.where(np.isin(values, markers), np.nan, values)

    def measurements(self, column: Column) -> np.ndarray:
        """As `numbers`, for values that get averaged: a code such as -99, far from the rest, must be declared."""
        values = self.numbers(column)
        coded = np.isin(values, _MISSING_CODES)
        rest = values[~coded & ~np.isnan(values)]
        if self.reading.settings.missing != [] and coded.any():
            low, high = (rest.min(), rest.max()) if len(rest) else (0, np.inf)
            reach = max(high - low, min(abs(low), abs(high)))
            far = (values < low - reach) | (values > high + 2 * reach) | ((values <= -66) & (low >= 0))
            for row in np.flatnonzero(coded & far):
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
        texts = self.cells(column)

        def parse(cell: str) -> float:
            if np.isnan(self._instants.get(cell, 0)):
                raise ValueError("is not a date and time that can be read. Write it as 2024-03-01 14:05:30")
            return self._instants[cell] if cell in self._instants else cells.seconds(cell, self._mark, column.unit_s)

        values = self._parsed(column, parse, column.unit_s)
        for row in np.flatnonzero(np.isnan(values)) if required else ():
            if self.is_missing(texts[row]):
                self.fault(row, f"{column.header} is empty.")
        return np.round(values * 1000)

    def table(self, start: str = "start", end: str = "end", *, timed: bool = False) -> pd.DataFrame:
        """The columns that every table of a study has. With `timed`, each row must give its times."""
        start_ms = self.times_ms(start, required=timed)
        if end not in self.fields and "duration" in self.fields:
            end_ms = start_ms + self.times_ms("duration", required=timed)
        else:
            end_ms = start_ms if end == start else self.times_ms(end, required=timed)
        clock = [
            ":" in a + b and cells.shows_hours(a or b) for a, b in zip(self.cells(start), self.cells(end), strict=True)
        ]
        columns = {"recording": self.required("recording"), "start_ms": start_ms, "end_ms": end_ms}
        return pd.DataFrame({**columns, "clock": np.array(clock, dtype=bool), "file": self.file, "line": self.lines})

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
        sample = chain.from_iterable(column[:20_000] for column in self._columns)
        # A workbook's true numbers have no convention, so there only a comma shows how text was typed.
        marked = (cell for cell in sample if "," in cell or (self._delimiter and "." in cell))
        if mark := cells.decimal_mark(marked):
            return mark
        # Semicolons separate cells where the comma is the decimal mark.
        commas = any("," in cell and cells.is_number(cell, ",") for column in self._columns for cell in column[:1000])
        return "," if self._delimiter == ";" and commas else None

    def _parsed(self, column: Column, parse: Callable[[str], float], unit: float = 1) -> np.ndarray:
        texts = self.cells(column)
        if self._mark != "," and "_" not in "".join(texts):
            with suppress(ValueError):
                values = np.array([text or "nan" for text in texts], dtype=np.float64)
                if not np.isinf(values).any():
                    return values * unit
        return self._each(column, lambda cell: np.nan if self.is_missing(cell) else parse(cell))

    def _each(self, column: Column, parse: Callable[[str], float]) -> np.ndarray:
        values = np.full(len(self.lines), np.nan)
        for row, cell in enumerate(self.cells(column)):
            try:
                values[row] = parse(cell)
            except ValueError as error:
                self.fault(row, f'{column.header} is "{cell[:60]}", which {error}.')
        return values


def _is_total(last: list[str], above: list[list[str]]) -> bool:
    at, label = next((at, cell) for at, cell in enumerate(last) if cell)
    return snake_case(label) in _TOTALS and all(row[at] != label for row in above)


def read_sheets(path: Path, reading: Reading, fields: tuple[str, ...], needs: Sequence[tuple[str, ...]]) -> list[Sheet]:
    """The file's table, or each worksheet that is such a table. A header has one field from each tuple in `needs`."""
    renamed = reading.settings.columns

    def lacking(row: list[str]) -> list[tuple[str, ...]]:
        found = recognize(row, fields, renamed)
        return [need for need in needs if not found.keys() & set(need)]

    def score(row: list[str]) -> int:
        return len(recognize(row, fields, renamed)) + 100 * (len(needs) - len(lacking(row)))

    headed = []
    for grid in read_grids(path, reading, score):
        if top := [row for _, row in grid.rows[:HEADER_ROWS]]:
            # A title may hold a column's name too, but fills fewer cells than the header does.
            header = max(range(len(top)), key=lambda at: (score(top[at]), score(top[at]) and sum(map(bool, top[at]))))
            headed.append((grid, header))
    if not headed:
        raise reading.unreadable(path, "the file is empty.")
    usable = [(grid, header) for grid, header in headed if not lacking(grid.rows[header][1])]
    if not usable:
        line, row = max((grid.rows[header] for grid, header in headed), key=lambda found: score(found[1]))
        field = lacking(row)[0][0]
        wanted = renamed.get(field, field)
        raise reading.unreadable(
            path,
            f"the header has no {wanted} column. {nearest(wanted, (cell[:40] for cell in row if cell))}\n"
            f'Rename the column, or name it under [columns] in study.toml, as in {field} = "My header".',
            line,
        )
    for grid, header in headed:
        if lacking(grid.rows[header][1]):
            reading.notes.append(f"{reading.name(path)}: the worksheet {grid.title} lacks the columns and is not read.")
    return [Sheet(path, reading, grid, header, fields) for grid, header in usable]
