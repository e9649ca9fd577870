"""What a followed transcript takes from the study folder that it lies in: its settings and its members."""

from pathlib import Path

import pandas as pd

from teamdb.errors import TeamdbError
from teamdb.etl.checks import names
from teamdb.etl.folder import entry, visible
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.settings import Settings, read_settings
from teamdb.etl.intake.source import Source
from teamdb.etl.sheets import grid
from teamdb.etl.sheets.members import read_members
from teamdb.names import folded


def _study_folder(transcript: Path | None) -> Path | None:
    folder = transcript.absolute().parent if transcript else None
    return folder.parent if folder and folder.name.lower() == "transcripts" else None


def settings_of(transcript: Path) -> Settings:
    folder = _study_folder(transcript)
    return read_settings(entry(folder, "study.toml") if folder else None, {})


def read_roster(sheet: Path | None, transcript: Path | None, recording: str, settings: Settings) -> pd.DataFrame | None:
    """The recording's rows of this members sheet, or else of the one in the transcript's study folder."""
    path = sheet or _members_sheet(transcript)
    if path is None:
        return None
    source = Source()
    reading = Reading(path.parent, settings)
    source.add("members", read_members(path, reading))
    reading.finish()
    names.tidy(source)
    rows = source.tables.get("members", pd.DataFrame(columns=["recording"]))

    listed_under = rows["recording"].map(folded)
    # The recording may have been given another name than its file has, and the sheet may name none.
    for name in (recording, transcript.stem if transcript else "", ""):
        if (listed_under == folded(name)).any():
            return rows[listed_under == folded(name)]
    if sheet is None:
        return None
    if listed_under.nunique() != 1:
        raise TeamdbError(f"{sheet} has no members of {recording}. Add them, or name the recording with --recording.")
    return rows


def _members_sheet(transcript: Path | None) -> Path | None:
    folder = _study_folder(transcript)
    if folder is None:
        return None
    sheets = (file for file in visible(folder) if file.suffix.lower() in grid.SUFFIXES)
    return next((file for file in sheets if file.stem.lower() == "members"), None)
