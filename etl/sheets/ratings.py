"""ratings.csv: one row for each rater and span, one column for each target or item."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from teamdb.errors import nearest
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.settings import TargetSettings
from teamdb.etl.sheets.headers import REMARKS, Column, snake_case
from teamdb.etl.sheets.sheet import Sheet, read_sheets


def read_ratings(path: Path, reading: Reading) -> list[pd.DataFrame]:
    """One row for each value: `target`, `value`, `rater`, and the worksheet or file that it came from as `origin`."""
    sheets = read_sheets(path, reading, ("recording", "rater", "start", "end"), [("recording", "start")])
    tables = []
    for sheet in sheets:
        origin = sheet.title if len(sheets) > 1 else path.stem
        table = sheet.table().assign(rater=sheet.cells("rater"), origin=origin)
        given = [np.array([not sheet.is_missing(cell) for cell in sheet.cells(end)], bool) for end in ("start", "end")]
        reading.fault_rows(
            table[given[0] != given[1]], "a rated span needs a start and an end. Leave both out to rate it all."
        )
        for target, values in _targets(sheet):
            rated = table.assign(target=target, value=pd.Series(values, dtype=object))
            tables.append(rated[rated["value"].notna() & (rated["value"] != "")])
    return tables


def _targets(sheet: Sheet) -> Iterator[tuple[str, np.ndarray | list[str]]]:
    columns = {column.name: column for column in sheet.others()}
    unclaimed = dict(columns)
    for name, declared in sheet.reading.settings.targets.items():
        wanted = {snake_case(item): item for item in declared.items or [name]}
        found = [columns[key] for key in wanted if key in columns]
        if not found:
            continue
        for item in (item for key, item in wanted.items() if key not in columns):
            cause = f"there is no column {item}, an item of {name}. {nearest(item, columns)}"
            sheet.reading.fault(sheet.file, sheet.header_line, cause)
        for column in found:
            sheet.use(column, f"item of the target {name}" if declared.items else f"target {name}")
            unclaimed.pop(column.name, None)
        if declared.classes:
            yield name, _classes(sheet, found[0], declared.classes)
        else:
            yield name, pd.DataFrame([_scores(sheet, column, declared) for column in found]).mean().to_numpy()
    for name, column in unclaimed.items():
        if name in REMARKS or name in map(snake_case, sheet.reading.settings.targets):
            sheet.use(column, "ignored")
        else:
            numeric = sheet.holds_numbers(column)
            sheet.use(column, f"{'numeric' if numeric else 'class'} target {name} (not declared)")
            yield name, sheet.measurements(column) if numeric else sheet.labels(column)


def _scores(sheet: Sheet, column: Column, declared: TargetSettings) -> np.ndarray:
    if declared.scale is None:
        return sheet.measurements(column)
    values = sheet.numbers(column)
    low, high = declared.scale
    for row in np.flatnonzero((values < low) | (values > high)):
        sheet.fault(
            row,
            f"{column.header} is {values[row]:g}, outside its scale of {low} to {high}.\n"
            f"If that marks a missing rating, add missing = [{values[row]:g}] to study.toml.",
        )
    return values


def _classes(sheet: Sheet, column: Column, classes: list[str]) -> list[str]:
    spelled = {name.casefold(): name for name in classes}
    cells = sheet.cells(column)
    for row, cell in enumerate(cells):
        if cell.casefold() not in spelled and not sheet.is_missing(cell):
            sheet.fault(row, f"{column.header} is {cell}, which is not one of its classes. {nearest(cell, classes)}")
    return [spelled.get(cell.casefold(), "") for cell in cells]
