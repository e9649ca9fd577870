"""actions.csv: a member did something, perhaps with an object, over a span of time."""

from pathlib import Path

import pandas as pd

from teamdb.etl.intake.reading import Reading
from teamdb.etl.sheets.sheet import read_sheets

_FIELDS = ("recording", "member", "start", "end", "duration", "action", "object")


def read_actions(path: Path, reading: Reading) -> list[pd.DataFrame]:
    tables = []
    for sheet in read_sheets(path, reading, _FIELDS, [("member",), ("start",), ("end", "duration"), ("action",)]):
        sheet.ignore_others()
        triplets = {
            "member": sheet.required("member"),
            "action": sheet.required("action"),
            "object": sheet.cells("object"),
        }
        tables.append(sheet.table(timed=True).assign(**triplets))
    return tables
