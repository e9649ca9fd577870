"""features.csv: anything measured elsewhere, for a member over a span of time."""

from pathlib import Path

import pandas as pd

from teamdb.etl.audio.egemaps import property_name
from teamdb.etl.features.timing import TIMING
from teamdb.etl.intake.reading import Reading
from teamdb.etl.sheets.headers import REMARKS
from teamdb.etl.sheets.sheet import read_sheets

# A measure's column in the table is its name behind this, which keeps it apart from the table's own columns.
PREFIX = "measure:"

_RESERVED = {"study", "role", "leader", "t", "start_s", "behavior", "teamdb_key", "text_embedding", "actions", *TIMING}


def read_measures(path: Path, reading: Reading) -> list[pd.DataFrame]:
    tables = []
    fields = ("recording", "member", "start", "end")
    for sheet in read_sheets(path, reading, fields, [("member",), ("start",), ("end",)]):
        measures = {}
        for column in sheet.others():
            name = property_name(column.header)
            if name in REMARKS:
                sheet.use(column, "ignored")
                continue
            if name in _RESERVED:
                cause = f"teamdb computes a property named {name} itself. Rename the column {column.header}."
                reading.fault(sheet.file, sheet.header_line, cause)
            numeric = sheet.holds_numbers(column)
            sheet.use(column, f"feature {name} ({'number' if numeric else 'category'})")
            values = sheet.measurements(column) if numeric else [label or None for label in sheet.labels(column)]
            measures[PREFIX + name] = values
        table = sheet.table(timed=True).assign(member=sheet.required("member"))
        tables.append(pd.concat([table, pd.DataFrame(measures)], axis=1))
    return tables
