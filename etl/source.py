"""A study as tables, between reading and building. A folder and every corpus are read into this one form."""

from dataclasses import dataclass, field

import pandas as pd

COMMON = ("recording", "start_ms", "end_ms", "clock", "file", "line")


@dataclass
class Source:
    """Each table has the `COMMON` columns, and is absent if it has no rows.

    The tables are `utterances`, `members`, `spans`, `ratings` and `features`; the modules that read them describe
    their further columns.
    """

    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    def add(self, kind: str, parts: list[pd.DataFrame]) -> None:
        filled = [part for part in [self.tables.get(kind), *parts] if part is not None and len(part)]
        if filled:
            self.tables[kind] = pd.concat(filled, ignore_index=True)

    def by_recording(self) -> dict[str, dict[str, pd.DataFrame]]:
        """For each recording, in order of name, its rows of each table."""
        recordings: dict[str, dict[str, pd.DataFrame]] = {}
        for kind, table in self.tables.items():
            for name, rows in table.groupby("recording", sort=False):
                recordings.setdefault(str(name), {})[kind] = rows
        return {name: recordings[name] for name in sorted(recordings) if "utterances" in recordings[name]}
