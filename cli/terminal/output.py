"""Printing rows to standard output."""

from __future__ import annotations

import csv
import json
import logging
import math
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from teamdb.cli.terminal.options import RowFormat
from teamdb.system.inert import for_spreadsheet, for_terminal

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


def print_frame(frame: pd.DataFrame, form: RowFormat) -> None:
    """A table is for reading, so what is the same in every row of a long one is said once, above it."""
    if "simulated" in frame and frame["simulated"].all() and len(frame):
        log.info("This study is simulated.")
    if form == RowFormat.TABLE:
        if "simulated" in frame and not frame["simulated"].any():
            frame = frame.drop(columns="simulated")
        frame = frame.drop(
            columns=[name for name in ("member", "role", "reason") if name in frame and frame[name].isna().all()]
        )
        labels = ("study", "recording", "target", "model", "method", "toward", "skill", "simulated")
        same = [name for name in frame if name in labels and len(frame) > 1 and frame[name].nunique(dropna=False) == 1]
        if same and len(frame.columns) > 8:
            print(", ".join(f"{name}: {_readable(frame[name].tolist()[0])}" for name in same), end="\n\n")
            frame = frame.drop(columns=same)
    print_rows(list(frame.columns), frame.astype(object).where(frame.notna(), None).to_numpy().tolist(), form)


def print_rows(columns: Sequence[str], rows: Sequence[Sequence[Any]], form: RowFormat) -> None:
    flat = [dict(_flattened(dict(zip(columns, row, strict=True)))) for row in rows]
    names = list(dict.fromkeys(name for row in flat for name in row)) or list(columns)
    cells = [[row.get(name) for name in names] for row in flat]
    if form == RowFormat.JSON:
        print(json.dumps([dict(zip(names, row, strict=True)) for row in cells], default=_as_text))
    elif form == RowFormat.CSV:
        lines: list[list[Any]] = [names, *cells]
        csv.writer(sys.stdout, lineterminator="\n").writerows(map(_csv_cell, line) for line in lines if line)
    elif names:
        _print_table(names, cells)


def _print_table(names: list[str], cells: list[list[Any]]) -> None:
    from tabulate import tabulate

    numeric = [all(type(row[at]) in (int, float, type(None)) for row in cells) for at in range(len(names))]
    text = [[_readable(value) for value in row] for row in cells]
    align = ["right" if is_numeric else "left" for is_numeric in numeric] if cells else None
    print(tabulate(text, [for_terminal(name) for name in names], disable_numparse=True, colalign=align))


def _flattened(row: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A node or map becomes one column for each of its keys, as in `m.name`."""
    for name, value in row.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, _finite(value)


def _finite(value: Any) -> Any:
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


def _readable(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3g}" if 0 < abs(value) < 0.01 else f"{value:.3f}".rstrip("0").rstrip(".")
    if isinstance(value, bytes | bytearray):
        return f"<{len(value):,} bytes>"
    return "" if value is None else for_terminal(_as_text(value))
