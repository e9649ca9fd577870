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

from teamdb.errors import InputError
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.text import MAX_FILE_MB, check_size

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
DELIMITED = (".csv", ".tsv", ".tab", ".txt")
SUFFIXES = (*DELIMITED, *WORKBOOKS)
DELIMITERS = "\t,;|"

# How far down a header may stand below titles and notes.
HEADER_ROWS = 40
MAX_CELLS = 10_000_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>')
_ZIP_SIGNATURE = b"PK\x03\x04"
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_WORKBOOK_PART = re.compile(rb"xl/(?:workbook|worksheets/\w+)\.xml|opendocument\.spreadsheet")
_TOP_CHARACTERS = 100_000
# What is left around a table that was copied out of Markdown.
_FENCE = re.compile(r"```\w*")

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Grid:
    """The rows that hold anything. `title` names a worksheet, and `delimiter` is None for one."""

    rows: list[Row]
    title: str | None = None
    delimiter: str | None = None


def is_zipped_workbook(first_bytes: bytes) -> bool:
    """Word's files are zip archives too, so the names of the parts decide."""
    return first_bytes.startswith(_ZIP_SIGNATURE) and bool(_WORKBOOK_PART.search(first_bytes))


def top_rows(text: str, delimiter: str) -> list[list[str]]:
    """The rows among which a header may stand."""
    return [cells for _, cells in islice(_split(text[:_TOP_CHARACTERS], delimiter), HEADER_ROWS)]


def read_grids(path: Path, reading: Reading, score: Callable[[list[str]], int]) -> list[Grid]:
    """One grid for each visible worksheet, or for the delimiter that gives the header with the highest `score`."""
    if _is_workbook(path, reading, score):
        return _worksheets(path, reading)
    text = reading.text(path)
    delimiter = _delimiter(text, score) or DELIMITERS[0]
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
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


def _is_workbook(path: Path, reading: Reading, score: Callable[[list[str]], int]) -> bool:
    """Some programs save delimited text as .xls. Anything else with a workbook's suffix is a damaged workbook."""
    if reading.first_bytes(path).startswith((_ZIP_SIGNATURE, _XLS_SIGNATURE)):
        return True
    if path.suffix.lower() not in WORKBOOKS:
        return False
    try:
        return _delimiter(reading.text(path), score) in (None, " ")
    except InputError:
        return True


def _delimiter(text: str, score: Callable[[list[str]], int]) -> str | None:
    """The delimiter that gives the best header. Spaces count only if no other gives one at all."""

    def best_score(delimiter: str) -> int:
        return max(map(score, top_rows(text, delimiter)), default=0)

    scores = {delimiter: best_score(delimiter) for delimiter in DELIMITERS}
    if any(scores.values()):
        return max(scores, key=scores.__getitem__)
    return " " if best_score(" ") else None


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
    for line in cell.split("\n")[1:]:
        fields = line.split(delimiter)
        if len(fields) >= max(width, 2) and any(field.strip()[:1].isdigit() for field in fields):
            return True
    return False


def _worksheets(path: Path, reading: Reading) -> list[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    check_size(path, reading.name(path))
    try:
        can_merge = True
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                _check_archive(archive, path, reading)
                # The library cannot give the merged cells of an OpenDocument file.
                can_merge = "content.xml" not in archive.namelist()
        # Given a path, the library would go by its suffix.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            titles = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            return [_grid(workbook.get_sheet_by_name(title, load_merged_cells=can_merge)) for title in titles]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise reading.unreadable(path, f"this is not a readable workbook ({error}).") from None


def _check_archive(archive: zipfile.ZipFile, path: Path, reading: Reading) -> None:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_FILE_MB * 1e6:
        raise reading.unreadable(path, f"the workbook unpacks to more than the limit of {MAX_FILE_MB} MB.")
    for part in archive.namelist():
        if part == "xl/workbook.bin":
            raise reading.unreadable(path, "this is a binary workbook. Save it as .xlsx.")
        if re.fullmatch(r"xl/worksheets/[^/]*\.xml", part):
            _check_extent(archive.read(part), path, reading)


def _check_extent(worksheet: bytes, path: Path, reading: Reading) -> None:
    """The reader makes room for every cell up to the farthest filled one, so one stray cell could take all memory."""
    rows = columns = 0
    for cell in _FILLED_CELL.finditer(worksheet):
        letters, digits = cell.groups()
        rows = max(rows, int(digits))
        # The first letter gives the column's number closely enough.
        columns = max(columns, (letters[0] - ord("A") + 1) * 26 ** (len(letters) - 1))
        if rows * columns > MAX_CELLS:
            name = (letters + digits).decode()
            cause = f"the cell {name} makes a worksheet larger than the limit of {MAX_CELLS:,} cells."
            raise reading.unreadable(path, f"{cause} If it is a stray, delete it.")


def _grid(worksheet: Any) -> Grid:
    """A cell that is merged down several rows holds its value for each of them."""
    values = worksheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in worksheet.merged_cell_ranges or ():
        for row in values[top + 1 : bottom + 1]:
            row[left : left + 1] = values[top][left : left + 1]
    texts = ([_as_text(value) for value in row] for row in values)
    return Grid([(line, cells) for line, cells in enumerate(texts, 1) if any(cells)], title=worksheet.name)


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
