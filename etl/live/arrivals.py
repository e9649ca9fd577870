"""A transcript's rows as they arrive, made fit to build from: one spelling for each name, and time from the start."""

import logging
from pathlib import Path
from typing import Any

import pandas as pd

from teamdb.errors import TeamdbError
from teamdb.etl import checks, clocks, names
from teamdb.etl.folder import visible
from teamdb.etl.reading import Reading
from teamdb.etl.sheets import grid
from teamdb.etl.sheets.members import read_members
from teamdb.etl.source import Source

log = logging.getLogger(__name__)


class Arrivals:
    def __init__(self, roster: pd.DataFrame | None, window_s: float) -> None:
        self.roster, self._as_read, self._window_ms = roster, roster, round(window_s * 1000)
        self._spellings = {} if roster is None else names.spellings(roster["member"])
        self._first: list[dict[str, Any]] = []

    def __call__(self, rows: list[dict[str, Any]], *, quiet: bool = False) -> list[dict[str, Any]]:
        """The rows that are sound. The first row of all says whether times are times of day, and from when."""
        if not rows:
            return []
        self._first = self._first or rows[:1]
        source, reading = Source({"utterances": pd.DataFrame(self._first + rows)}), Reading(Path())
        if source.tables["utterances"]["recording"].nunique() > 1:
            raise TeamdbError(f"{rows[0]['file']} holds several recordings, and only one can be followed.")
        names.tidy(source)
        tables = source.tables | ({} if self._as_read is None else {"members": self._as_read})
        clocks.anchor("", tables, reading)
        self.roster, said = tables.get("members"), tables["utterances"][1:]
        checks.check_times({"utterances": said}, self._window_ms, reading)
        for problem in () if quiet else reading.problems:
            log.warning("%s It is left out.", problem)
        for key, name in names.spellings(said["member"]).items():
            self._spellings.setdefault(key, name)
        sound = said["start_ms"].between(0, said["end_ms"]) & (said["end_ms"] <= checks.MAX_WINDOWS * self._window_ms)
        tables["utterances"] = said[sound].assign(member=lambda own: names.respelled(own["member"], self._spellings))
        names.match_addressees("", tables, {key: name for key, name in self._spellings.items() if key}, reading)
        return tables["utterances"].to_dict("records")


def read_roster(given: Path | None, transcript: Path | None, recording: str) -> pd.DataFrame | None:
    """The recording's rows of the given members sheet, or else of the one in the transcript's study folder."""
    path = given
    if not path and transcript and transcript.absolute().parent.name.lower() == "transcripts":
        sheets = (file for file in visible(transcript.absolute().parents[1]) if file.suffix.lower() in grid.SUFFIXES)
        path = next((file for file in sheets if file.stem.lower() == "members"), None)
    if path is None:
        return None
    source, reading = Source(), Reading(path.parent)
    source.add("members", read_members(path, reading))
    reading.finish()
    names.tidy(source)
    rows = source.tables.get("members", pd.DataFrame(columns=["recording"]))
    listed = rows["recording"].map(names.folded)
    for name in (recording, transcript.stem if transcript else None, ""):
        if name is not None and (listed == names.folded(name)).any():
            return rows[listed == names.folded(name)]
    if given and listed.nunique() != 1:
        raise TeamdbError(f"{given} has no members of {recording}. Add them, or name the recording with --recording.")
    return rows if given else None
