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


def _study_folder(transcript: Path | None) -> Path | None:
    folder = transcript.absolute().parent if transcript else None
    return folder.parent if folder and folder.name.lower() == "transcripts" else None


def settings_of(transcript: Path | None) -> Settings:
    folder = _study_folder(transcript)
    return read_settings(entry(folder, "study.toml") if folder else None, {})


def read_roster(given: Path | None, transcript: Path | None, recording: str, settings: Settings) -> pd.DataFrame | None:
    """The recording's rows of the given members sheet, or else of the one in the transcript's study folder."""
    path = given
    if not path and (folder := _study_folder(transcript)):
        sheets = (file for file in visible(folder) if file.suffix.lower() in grid.SUFFIXES)
        path = next((file for file in sheets if file.stem.lower() == "members"), None)
    if path is None:
        return None
    source, reading = Source(), Reading(path.parent, settings)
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
