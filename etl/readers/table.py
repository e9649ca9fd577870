"""A transcript as a CSV, TSV or workbook table: speaker, start, end, and any further columns."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from teamdb.etl.intake.reading import Reading
from teamdb.etl.readers import private
from teamdb.etl.readers.utterances import PREFIX
from teamdb.etl.sheets import cells
from teamdb.etl.sheets.headers import Column
from teamdb.etl.sheets.sheet import Sheet, read_sheets

_FIELDS = ("recording", "speaker", "start", "end", "duration", "time", "text", "addressee")
_LEADING_ZERO = re.compile(r"0\d")


def read(path: Path, reading: Reading) -> pd.DataFrame:
    sheets = read_sheets(path, reading, _FIELDS, [("speaker",), ("start", "time")])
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
    collapsed = (table["start_ms"] == table["end_ms"]) & (
        np.array(sheet.cells("start")) != np.array(sheet.cells("end"))
    )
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
    whole = bool(np.all(np.isnan(values) | ((values == np.round(values)) & (np.abs(values) < 2**53))))
    return [None if np.isnan(value) else int(value) if whole else value for value in values.tolist()]
