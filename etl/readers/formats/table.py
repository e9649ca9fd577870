"""A transcript as a CSV, TSV or workbook table: speaker, start, end, and any further columns."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from teamdb.etl.intake.reading import Reading
from teamdb.etl.readers import private
from teamdb.etl.readers.format import Content, Format, Growth, Match
from teamdb.etl.readers.utterances import PREFIX
from teamdb.etl.sheets import cells, grid
from teamdb.etl.sheets.headers import Column
from teamdb.etl.sheets.sheet import Sheet, WantedHeader, read_sheets

_FIELDS = ("recording", "speaker", "start", "end", "duration", "time", "text", "addressee")
_NEEDS = [("speaker",), ("start", "time")]
_LEADING_ZERO = re.compile(r"0\d")
_QUOTED_CELL = re.compile(r'(^|[,;\t|])"')
# A quotation that is still open after this many further lines is taken never to close.
_LONGEST_QUOTATION = 10


def recognize_workbook(content: Content) -> Match:
    return Match.certain_if(grid.is_zipped_workbook(content.first_bytes))


def recognize_delimited(content: Content) -> Match:
    """A table has a transcript's header with a row below it. Any text may be a table whose header needs mending."""
    wanted = WantedHeader(_FIELDS, _NEEDS, content.settings.columns)
    for delimiter in grid.DELIMITERS:
        for header, below in pairwise(grid.top_rows(content.text, delimiter)):
            if len(header) > 1 and len(below) > 1 and not wanted.lacking(header):
                return Match.CERTAIN
    return Match.POSSIBLE


def complete_rows(lines: Sequence[str]) -> int:
    """A row with an open quotation is complete once that closes."""
    complete = 0
    in_quotation = False
    for index, line in enumerate(lines):
        if (in_quotation or _QUOTED_CELL.search(line)) and line.count('"') % 2:
            in_quotation = not in_quotation
        if not in_quotation or index - complete >= _LONGEST_QUOTATION:
            complete = index + 1
            in_quotation = False
    return complete


def read(path: Path, reading: Reading) -> pd.DataFrame:
    sheets = read_sheets(path, reading, _FIELDS, _NEEDS)
    tables = [_utterances(sheet) for sheet in sheets]
    if len(sheets) > 1:
        tables = [
            table if "recording" in sheet.fields else table.assign(recording=sheet.title)
            for sheet, table in zip(sheets, tables, strict=True)
        ]
    table = pd.concat(tables, ignore_index=True)
    is_private = table["addressee"].map(private.is_marked).astype(bool)
    if not is_private.any():
        return table
    if reading.settings.private_messages:
        return table.assign(addressee=table["addressee"].map(private.unmarked))
    private.report(reading, reading.name(path), left_out=int(is_private.sum()), kept=int((~is_private).sum()))
    return table[~is_private].reset_index(drop=True)


def _utterances(sheet: Sheet) -> pd.DataFrame:
    start = "start" if "start" in sheet.fields else "time"
    has_end = bool(sheet.fields.keys() & {"end", "duration"})
    if start == "start" and not has_end:
        raise sheet.reading.unreadable(
            sheet.path,
            "the header has a start column but no end or duration column.\n"
            'Name it under [columns] in study.toml, as in end = "My header". '
            "For chat messages, which have no length, call the start column time.",
            sheet.header_line,
        )
    table = sheet.table(start, "end" if has_end else start, timed=True)
    written_differently = np.array(sheet.cells("start")) != np.array(sheet.cells("end"))
    collapsed = (table["start_ms"] == table["end_ms"]) & written_differently
    if "end" in sheet.fields and 2 * collapsed.sum() > len(table):
        cause = "most utterances last under a millisecond, so these look like a spreadsheet's day numbers."
        sheet.fault(int(collapsed.argmax()), f"{cause} Format the cells as times before saving.")
    extras = {}
    for column in sheet.others():
        sheet.use(column, f"utterance property {column.name}")
        extras[PREFIX + column.name] = pd.Series(_values(sheet, column), dtype=object)
    texts = {"member": sheet.cells("speaker"), "text": sheet.cells("text"), "addressee": sheet.cells("addressee")}
    return table.assign(**texts, **extras)


def _values(sheet: Sheet, column: Column) -> list[str | float | None]:
    """Numbers if the column holds nothing else. Codes such as 007 stay text."""
    texts = sheet.cells(column)
    filled = {text for text in texts if not sheet.is_missing(text)}
    if not filled or not all(cells.is_number(text, None) and not _LEADING_ZERO.match(text) for text in filled):
        return [text or None for text in texts]
    values = sheet.numbers(column)
    is_whole = (values == np.round(values)) & (np.abs(values) < 2**53)
    number_type = int if np.all(is_whole | np.isnan(values)) else float
    return [None if np.isnan(value) else number_type(value) for value in values.tolist()]


DELIMITED = Format("CSV or TSV", (*grid.DELIMITED, ".log"), recognize_delimited, read, growth=Growth(complete_rows))
WORKBOOK = Format("workbook", grid.WORKBOOKS, recognize_workbook, read)
