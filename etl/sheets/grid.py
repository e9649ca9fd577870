"""A delimited file or a workbook as rows of text, each with its line number."""

import csv
import datetime
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.text import MAX_FILE_MB, check_size

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *WORKBOOKS)

# How far down a header may stand below titles and notes.
HEADER_ROWS = 40
MAX_CELLS = 10_000_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>')
# What is left around a table that was copied out of Markdown.
_FENCE = re.compile(r"```\w*")

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Grid:
    """The rows that hold anything. `title` names a worksheet, and `delimiter` is None for one."""

    rows: list[Row]
    title: str | None = None
    delimiter: str | None = None


def read_grids(path: Path, reading: Reading, score: Callable[[list[str]], int]) -> list[Grid]:
    """One grid for each visible worksheet, or for the delimiter that gives the header with the highest `score`."""
    if path.suffix.lower() in WORKBOOKS:
        return list(_worksheets(path, reading))
    text = reading.text(path)

    def best_header(delimiter: str) -> int:
        rows = islice(_split(text[:100_000], delimiter), HEADER_ROWS)
        return max((score(cells) for _, cells in rows), default=0)

    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    delimiter = max("\t,;|", key=best_header)
    if not best_header(delimiter) and best_header(" "):
        delimiter = " "
    try:
        rows = list(_split(text, delimiter, strict=delimiter == "\t"))
    except csv.Error:
        # Many programs write tab-separated text with no quoting, so a quotation mark there is part of the speech.
        rows = list(_split(text, delimiter, quoted=False))
    if '"' in text:
        for line, cells in rows:
            if any("\n" in cell and _holds_a_row(cell, delimiter, len(cells)) for cell in cells):
                cause = 'a quotation mark opens here and swallows the next rows. Close it, or double it ("").'
                raise reading.unreadable(path, cause, line)
    return [Grid(rows, delimiter=delimiter)]


def _split(text: str, delimiter: str, *, strict: bool = False, quoted: bool = True) -> Iterator[Row]:
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict, quoting=quoting)
    line = 1
    for cells in reader:
        stripped = list(map(str.strip, cells))
        if any(stripped) and not _FENCE.fullmatch("".join(stripped)):
            yield line, stripped
        line = reader.line_num + 1


def _holds_a_row(cell: str, delimiter: str, width: int) -> bool:
    """Whether a later line of a quoted cell has a row's worth of fields, with a number among them."""
    later = (line.split(delimiter) for line in cell.split("\n")[1:])
    return any(len(fields) >= max(width, 2) and any(f.strip()[:1].isdigit() for f in fields) for fields in later)


def _worksheets(path: Path, reading: Reading) -> Iterator[Grid]:
    check_size(path, reading.name(path))
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MAX_FILE_MB * 1e6:
                    raise reading.unreadable(path, f"the workbook unpacks to more than the limit of {MAX_FILE_MB} MB.")
                _check_extent(archive, path, reading)
        with CalamineWorkbook.from_path(path) as workbook:
            for sheet in workbook.sheets_metadata:
                if sheet.visible == SheetVisibleEnum.Visible:
                    values = _values(workbook, sheet.name, can_merge=path.suffix.lower() != ".ods")
                    rows = ((line, [_as_text(value) for value in row]) for line, row in enumerate(values, 1))
                    yield Grid([row for row in rows if any(row[1])], title=sheet.name)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise reading.unreadable(path, f"this is not a readable workbook ({error}).") from None


def _check_extent(archive: zipfile.ZipFile, path: Path, reading: Reading) -> None:
    """The reader makes room for every cell up to the farthest filled one, so one stray cell could take all memory."""
    for part in (name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]*\.xml", name)):
        rows = columns = 0
        for cell in _FILLED_CELL.finditer(archive.read(part)):
            rows, columns = max(rows, int(cell[2])), max(columns, 26 ** (len(cell[1]) - 1) * (cell[1][0] - 64))
            if rows * columns > MAX_CELLS:
                name = (cell[1] + cell[2]).decode()
                cause = f"the cell {name} makes a worksheet larger than the limit of {MAX_CELLS:,} cells."
                raise reading.unreadable(path, f"{cause} If it is a stray, delete it.")


def _values(workbook: CalamineWorkbook, name: str, *, can_merge: bool) -> list[list[Any]]:
    """A cell that is merged down several rows holds its value for each of them."""
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=can_merge)
    values = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in values[top + 1 : bottom + 1]:
            row[left : left + 1] = values[top][left : left + 1]
    return values


def _as_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, float):
        # 1.234 could be read as a thousand and more, and 1.2340 cannot.
        return f"{value}0" if len(str(value).partition(".")[2]) == 3 else str(value)
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{int(minutes // 60)}:{int(minutes % 60):02}:{seconds:06.3f}"
    if type(value) is datetime.date:
        return f"{value} 00:00:00"
    return str(value).strip()
