"""features.csv: anything measured elsewhere, for a member over a span of time."""

from pathlib import Path

import numpy as np
import pandas as pd

from teamdb.etl.intake.reading import Reading
from teamdb.etl.sheets.headers import REMARKS, snake_case
from teamdb.etl.sheets.sheet import Sheet, read_sheets
from teamdb.features import group_of

# A measure's column in the table is its name behind this, which keeps it apart from the table's own columns.
PREFIX = "measure:"

_FIELDS = ("recording", "member", "start", "end")
# What a state has besides its features.
_STATE_PROPERTIES = ("study", "t", "start_s", "behavior", "teamdb_key")
_SHORT_NAMES = {
    "loudness_sma3_amean": "loudness",
    "hnrdbacf_sma3nz_amean": "hnr",
    "alpharatiov_sma3nz_amean": "alpha_ratio",
    "alpharatio": "alpha_ratio",
}


def property_name(header: str) -> str:
    """The name that a state has for a measure, whether it comes from a sheet or from openSMILE.

    >>> property_name("HNRdBACF_sma3nz_amean"), property_name("F0semitoneFrom27.5Hz_sma3nz_amean")
    ('hnr', 'f0semitonefrom27_5hz_sma3nz_amean')
    """
    name = snake_case(header)
    return _SHORT_NAMES.get(name, name)


def read_measures(path: Path, reading: Reading) -> list[pd.DataFrame]:
    """The sheet's rows, with `member` and a column for each measure."""
    tables = []
    for sheet in read_sheets(path, reading, _FIELDS, [("member",), ("start",), ("end",)]):
        measures = pd.DataFrame(_measures(sheet))
        table = sheet.table(timed=True).assign(member=sheet.required("member"))
        tables.append(pd.concat([table, measures], axis=1))
    return tables


def _measures(sheet: Sheet) -> dict[str, np.ndarray | list[str | None]]:
    measures: dict[str, np.ndarray | list[str | None]] = {}
    for column in sheet.others():
        name = property_name(column.header)
        if name in REMARKS:
            sheet.use(column, "ignored")
            continue
        if name in _STATE_PROPERTIES or not group_of(name).importable:
            cause = f"teamdb computes a property named {name} itself. Rename the column {column.header}."
            sheet.reading.fault(sheet.file, sheet.header_line, cause)
        if sheet.holds_numbers(column):
            sheet.use(column, f"feature {name} (number)")
            measures[PREFIX + name] = sheet.measurements(column)
        else:
            sheet.use(column, f"feature {name} (category)")
            measures[PREFIX + name] = [label or None for label in sheet.labels(column)]
    return measures
