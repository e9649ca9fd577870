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
        has_only_one = _is_filled(sheet, "start") != _is_filled(sheet, "end")
        reading.fault_rows(table[has_only_one], "a rated span needs a start and an end. Leave both out to rate it all.")
        for target, values in _targets(sheet):
            rated = table.assign(target=target, value=pd.Series(values, dtype=object))
            tables.append(rated[rated["value"].notna() & (rated["value"] != "")])
    return tables


def _is_filled(sheet: Sheet, field: str) -> np.ndarray:
    return np.array([not sheet.is_missing(cell) for cell in sheet.cells(field)], bool)


def _targets(sheet: Sheet) -> Iterator[tuple[str, np.ndarray | list[str]]]:
    """Each target that the sheet rates, with its value in each row. The declared ones come first."""
    columns = {column.name: column for column in sheet.others()}
    declared_targets = sheet.reading.settings.targets
    claimed = set()
    for name, declared in declared_targets.items():
        rated = _declared_columns(sheet, columns, name, declared)
        claimed |= {column.name for column in rated}
        if rated and declared.classes:
            yield name, _classes(sheet, rated[0], declared.classes)
        elif rated:
            item_scores = pd.DataFrame([_scores(sheet, column, declared) for column in rated])  # [item, row]
            yield name, item_scores.mean().to_numpy()

    for name, column in columns.items():
        if name in claimed:
            continue
        if name in REMARKS or name in map(snake_case, declared_targets):
            sheet.use(column, "ignored")
        elif sheet.holds_numbers(column):
            sheet.use(column, f"numeric target {name} (not declared)")
            yield name, sheet.measurements(column)
        else:
            sheet.use(column, f"class target {name} (not declared)")
            yield name, sheet.labels(column)


def _declared_columns(sheet: Sheet, columns: dict[str, Column], target: str, declared: TargetSettings) -> list[Column]:
    """The target's own column, or its items'. A sheet that has any of its items must have them all."""
    items = {snake_case(item): item for item in declared.items or [target]}
    if items.keys().isdisjoint(columns):
        return []
    rated = []
    for name, item in items.items():
        if name in columns:
            sheet.use(columns[name], f"item of the target {target}" if declared.items else f"target {target}")
            rated.append(columns[name])
        else:
            cause = f"there is no column {item}, an item of {target}. {nearest(item, columns)}"
            sheet.reading.fault(sheet.file, sheet.header_line, cause)
    return rated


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
