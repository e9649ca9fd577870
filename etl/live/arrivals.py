"""A transcript's rows as they arrive, made fit to build from: one spelling for each name, and time from the start."""

import logging
from pathlib import Path
from typing import Any

import pandas as pd

from teamdb.errors import TeamdbError, nearest
from teamdb.etl.checks import clocks, names, soundness
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.settings import Settings
from teamdb.etl.intake.source import Source

log = logging.getLogger(__name__)


class Arrivals:
    def __init__(self, roster: pd.DataFrame | None, window_s: float, settings: Settings) -> None:
        self._settings = settings
        self.roster, self._as_read, self._window_ms = roster, roster, round(window_s * 1000)
        self._spellings = {} if roster is None else names.spellings(roster["member"])
        self._first: list[dict[str, Any]] = []

    def __call__(self, rows: list[dict[str, Any]], *, quiet: bool = False) -> list[dict[str, Any]]:
        """The rows that are sound. The first row of all says whether times are times of day, and from when."""
        if not rows:
            return []
        self._first = self._first or rows[:1]
        source, reading = Source({"utterances": pd.DataFrame(self._first + rows)}), Reading(Path(), self._settings)
        if source.tables["utterances"]["recording"].nunique() > 1:
            raise TeamdbError(f"{rows[0]['file']} holds several recordings, and only one can be followed.")
        names.tidy(source)
        tables = source.tables | ({} if self._as_read is None else {"members": self._as_read})
        clocks.anchor("", tables, reading)
        self.roster, said = tables.get("members"), tables["utterances"][1:]
        sound = soundness.check_times(said, self._window_ms, reading) & said[["start_ms", "end_ms"]].notna().all(axis=1)
        for problem in () if quiet else reading.problems:
            log.warning("%s It is left out.", problem)
        for key, name in names.spellings(said["member"]).items():
            if key and key not in self._spellings and self.roster is not None and not quiet:
                log.warning("%s is not in the roster, so has no role. %s", name, nearest(name, self.roster["member"]))
            self._spellings.setdefault(key, name)
        tables["utterances"] = said[sound].assign(member=lambda own: names.respelled(own["member"], self._spellings))
        names.match_addressees("", tables, {key: name for key, name in self._spellings.items() if key}, reading)
        return tables["utterances"].to_dict("records")
