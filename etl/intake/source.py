"""A study as tables, between reading and building. A folder and every corpus are read into this one form."""

import math
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

# One row of a table, by column.
Row = dict[str, Any]
# One recording's rows of each table.
Tables = dict[str, pd.DataFrame]


def table(rows: list[Row], file: str) -> pd.DataFrame:
    """A table of rows that were not read from a sheet. Times that a row does not give are blank."""
    blank = {"recording": "", "start_ms": math.nan, "end_ms": math.nan, "clock": False, "file": file, "line": None}
    return pd.DataFrame([blank | row for row in rows])


@dataclass
class Source:
    """Each table has `recording`, `start_ms`, `end_ms`, `clock`, `file` and `line`, and is absent if it has no rows.

    The tables are `utterances`, `members`, `spans`, `ratings`, `features`, `positions`, `actions` and `audio`. The
    modules that read them describe their further columns.
    """

    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    def add(self, kind: str, parts: list[pd.DataFrame]) -> None:
        filled = [part for part in [self.tables.get(kind), *parts] if part is not None and len(part)]
        if filled:
            self.tables[kind] = pd.concat(filled, ignore_index=True)

    def by_recording(self) -> dict[str, Tables]:
        """For each recording, in order of name, its rows of each table."""
        recordings: dict[str, Tables] = {}
        for kind, whole in self.tables.items():
            for name, rows in whole.groupby("recording", sort=False):
                recordings.setdefault(str(name), {})[kind] = rows
        return {name: recordings[name] for name in sorted(recordings) if "utterances" in recordings[name]}
