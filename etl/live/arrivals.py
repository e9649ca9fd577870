"""A transcript's rows as they arrive, made fit to build from: one spelling for each name, and time from the start."""

import logging
from pathlib import Path

import pandas as pd

from teamdb.errors import TeamdbError, nearest
from teamdb.etl.checks import clocks, names, soundness
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.settings import Settings
from teamdb.etl.intake.source import Row, Source, Tables

log = logging.getLogger(__name__)


class Arrivals:
    """`roster` has the members' stays, in time from the start once the first row has shown when that is."""

    def __init__(self, roster: pd.DataFrame | None, window_s: float, settings: Settings) -> None:
        self.roster = roster
        self._roster_as_read = roster
        self._settings = settings
        self._window_ms = round(window_s * 1000)
        self._spellings = {} if roster is None else names.spellings(roster["member"])
        self._first_row: Row | None = None

    def __call__(self, rows: list[Row], *, quiet: bool = False) -> list[Row]:
        """The rows that are sound. Unless `quiet`, the others are reported, and so are speakers not in the roster."""
        if not rows:
            return []
        reading = Reading(Path(), self._settings)
        tables = self._anchored(rows, reading)
        self.roster = tables.get("members")
        utterances = tables["utterances"]
        has_times = utterances[["start_ms", "end_ms"]].notna().all(axis=1)
        sound = utterances[soundness.check_times(utterances, self._window_ms, reading) & has_times]

        spellings = names.spellings(utterances["member"])
        newcomers = {key: name for key, name in spellings.items() if key and key not in self._spellings}
        self._spellings |= newcomers
        if not quiet:
            self._warn(reading, list(newcomers.values()))
        tables["utterances"] = sound.assign(member=names.respelled(sound["member"], self._spellings))
        names.match_addressees("", tables, {key: name for key, name in self._spellings.items() if key}, reading)
        return tables["utterances"].to_dict("records")

    def _anchored(self, rows: list[Row], reading: Reading) -> Tables:
        """The first row of all says whether times are times of day, and from when, so it is read with every batch."""
        self._first_row = self._first_row or rows[0]
        source = Source({"utterances": pd.DataFrame([self._first_row, *rows])})
        if source.tables["utterances"]["recording"].nunique() > 1:
            raise TeamdbError(f"{rows[0]['file']} holds several recordings, and only one can be followed.")
        names.tidy(source)
        tables = source.tables
        if self._roster_as_read is not None:
            tables["members"] = self._roster_as_read
        clocks.anchor("", tables, reading)
        return {**tables, "utterances": tables["utterances"][1:]}

    def _warn(self, reading: Reading, newcomers: list[str]) -> None:
        for problem in reading.problems:
            log.warning("%s It is left out.", problem)
        if self.roster is not None:
            for name in newcomers:
                log.warning("%s is not in the roster, so has no role. %s", name, nearest(name, self.roster["member"]))
