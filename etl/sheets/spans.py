"""spans.csv: the time that was observed."""

from pathlib import Path

import pandas as pd

from teamdb.etl.intake.reading import Reading
from teamdb.etl.sheets.sheet import read_sheets


def read_spans(path: Path, reading: Reading) -> list[pd.DataFrame]:
    sheets = read_sheets(path, reading, ("recording", "start", "end", "duration"), [("start",), ("end", "duration")])
    for sheet in sheets:
        sheet.ignore_others()
    return [sheet.table(timed=True) for sheet in sheets]
