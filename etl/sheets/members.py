"""members.csv: who took part, in which role and team, and when they were in the room."""

from pathlib import Path

import pandas as pd

from teamdb.etl.intake.reading import Reading
from teamdb.etl.sheets.sheet import read_sheets

_FIELDS = ("recording", "member", "role", "team", "person", "leader", "joined", "left")


def read_members(path: Path, reading: Reading) -> list[pd.DataFrame]:
    """One row for each stay. A blank `joined` is the recording's start, and a blank `left` is its end."""
    tables = []
    for sheet in read_sheets(path, reading, _FIELDS, [("member",)]):
        sheet.ignore_others()
        described = {field: sheet.cells(field) for field in ("role", "team", "person")}
        table = sheet.table("joined", "left")
        tables.append(table.assign(member=sheet.required("member"), leader=sheet.truths("leader"), **described))
    return tables
