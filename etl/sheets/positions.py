"""positions.csv: where a member was at a time."""

from pathlib import Path

import pandas as pd

from teamdb.etl.intake.reading import Reading
from teamdb.etl.sheets.sheet import read_sheets


def read_positions(path: Path, reading: Reading) -> list[pd.DataFrame]:
    """One row for each sample, with `member`, `x` and `y`."""
    tables = []
    fields = ("recording", "member", "time", "x", "y")
    for sheet in read_sheets(path, reading, fields, [(field,) for field in fields[1:]]):
        sheet.ignore_others()
        place = {axis: sheet.measurements(sheet.fields[axis]) for axis in "xy"}
        tables.append(sheet.table("time", "time", timed=True).assign(member=sheet.required("member"), **place))
    return tables
