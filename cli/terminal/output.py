"""Printing to standard output: an answer and a table for a person, or every row and column for a program."""

from __future__ import annotations

import csv
import json
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from teamdb.cli.terminal.layout import Column, table_lines, wrapped
from teamdb.cli.terminal.messages import say
from teamdb.cli.terminal.options import RowFormat
from teamdb.reports.rendering.words import clock
from teamdb.system.inert import for_spreadsheet, for_terminal

if TYPE_CHECKING:
    import pandas as pd

MOST_ROWS = 25
_MOST_LINES_OF_A_CELL = 4
_FOR_THE_REST = "For everything, add --full or --format csv."


@dataclass(frozen=True)
class View:
    """A result as a person reads it: the answer, the rows and columns that matter most, and notes on reading them."""

    answer: str
    table: pd.DataFrame
    notes: Sequence[str] = ()
    most_rows: int = MOST_ROWS


def print_result(result: pd.DataFrame, view_of: Callable[[pd.DataFrame], View], form: RowFormat, full: bool) -> None:
    """Print a command's result. With `full`, the whole result stands under the answer, in place of the view's table."""
    if "simulated" in result and len(result) and result["simulated"].all():
        say("This study is simulated.")
    if form != RowFormat.TABLE:
        print_frame(result, form)
        return
    view = view_of(result)
    print_sentences(view.answer)
    shown = result if full else view.table.head(view.most_rows)
    if shown.empty:
        return
    columns = _columns(_records(list(shown.columns), _rows_of(shown)))
    whole_lines = table_lines(columns)
    lines = whole_lines if full else table_lines(columns, _MOST_LINES_OF_A_CELL)
    print("", *lines, sep="\n")
    if full:
        return

    notes = list(view.notes)
    hides_columns = len(shown.columns) < len(result.columns.drop("simulated", errors="ignore"))
    if len(shown) < len(view.table):
        notes.append(f"{len(shown)} of {len(view.table):,} rows are shown. {_FOR_THE_REST}")
    elif hides_columns or lines != whole_lines:
        notes.append(_FOR_THE_REST)
    if notes:
        print()
        print_sentences("\n".join(notes))


def print_sentences(text: str) -> None:
    for paragraph in for_terminal(text, keep="\n").split("\n"):
        print("\n".join(wrapped(paragraph)))


def with_clock_times(table: pd.DataFrame) -> pd.DataFrame:
    """`start_s` and `end_s` become `start` and `end`, as in 6:15."""
    for name in ("start_s", "end_s"):
        if name in table and name.removesuffix("_s") not in table and table[name].dtype.kind in "if":
            times = table[name].map(clock, na_action="ignore")
            table = table.assign(**{name: times}).rename(columns={name: name.removesuffix("_s")})
    return table


def print_frame(frame: pd.DataFrame, form: RowFormat) -> None:
    print_rows(list(frame.columns), _rows_of(frame), form)


def print_rows(names: Sequence[str], rows: Sequence[Sequence[Any]], form: RowFormat) -> None:
    """Print every row and column, with no text cut."""
    records = _records(names, rows)
    if form == RowFormat.JSON:
        print(json.dumps(records, default=_as_text))
    elif form == RowFormat.CSV and names:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(_csv_cell, records[0] if records else names))
        writer.writerows(map(_csv_cell, record.values()) for record in records)
    elif records and records[0]:
        print(*table_lines(_columns(records)), sep="\n")


def readable(value: Any) -> str:
    """
    >>> readable(0.46512), readable(3.051e-05), readable(2.0), readable(True), readable(None)
    ('0.465', '3.05e-05', '2', 'true', '')
    """
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.3g}" if 0 < abs(value) < 0.01 else f"{value:.3f}".rstrip("0").rstrip(".")
    if isinstance(value, bytes | bytearray):
        return f"<{len(value):,} bytes>"
    return for_terminal(_as_text(value))


def _rows_of(frame: pd.DataFrame) -> list[list[Any]]:
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def _records(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[dict[str, Any]]:
    """The rows as flat maps, which all have the same keys in the same order."""
    flat = [dict(_flattened(dict(zip(names, row, strict=True)))) for row in rows]
    keys = list(dict.fromkeys(key for record in flat for key in record)) or names
    return [{key: record.get(key) for key in keys} for record in flat]


def _columns(records: list[dict[str, Any]]) -> list[Column]:
    columns = []
    for name in records[0]:
        values = [record[name] for record in records]
        is_numeric = all(value is None or type(value) in (int, float) for value in values)
        columns.append(Column(for_terminal(name), [readable(value) for value in values], is_numeric))
    return columns


def _flattened(row: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A node or map becomes one column for each of its keys, as in `m.name`."""
    for name, value in row.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, _finite(value)


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become null."""
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _as_text(value: Any) -> str:
    if isinstance(value, bytes | bytearray):
        return value.hex()
    return json.dumps(value, default=_as_text, ensure_ascii=False) if isinstance(value, bool | list) else str(value)


def _csv_cell(value: Any) -> Any:
    if value is None or type(value) in (int, float):
        return value
    text = for_spreadsheet(_as_text(value))
    return for_terminal(text, keep="\n\t") if sys.stdout.isatty() else text
