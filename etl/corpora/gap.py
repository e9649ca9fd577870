"""The Group Affect and Performance corpus (Braley and Murray, 2018)."""

import re
from pathlib import Path

import pandas as pd

from teamdb.errors import TeamdbError
from teamdb.etl.audio.decoding import is_sound
from teamdb.etl.audio.files import audio_table
from teamdb.etl.folder import read_transcripts
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.settings import TargetSettings
from teamdb.etl.intake.source import Source
from teamdb.etl.sheets.ratings import read_ratings
from teamdb.etl.sheets.sheet import read_sheets

_SELF_RATINGS = ("group_te", "group_ww", "group_tm", "group_eff", "group_qw", "group_sat")
# The absolute group score is a distance from an expert's ranking.
_TARGETS = {"ags": TargetSettings(better="low"), **{name: TargetSettings(scale=(1, 5)) for name in _SELF_RATINGS}}


def read(path: Path, reading: Reading) -> Source:
    transcripts = _find(path, "CSV Group *.csv")
    groups = _find(path, "Group-Level Meeting Data.xlsx")[0]
    people = _find(path, "Individual-Level Meeting Data.xlsx")[0]
    reading.settings.targets = {**_TARGETS, **reading.settings.targets}
    reading.settings.columns |= {"member": "Group Member"}
    source = Source()
    source.add("utterances", [_utterances(table) for table in read_transcripts(transcripts, reading)])
    with reading.attempt(groups):
        rated = [table[table["target"].isin(_TARGETS)] for table in read_ratings(groups, reading)]
        source.add("ratings", [table.assign(recording=table["recording"].map(_recording)) for table in rated])
    reading.uses = [(file, part, "ignored" if "not declared" in use else use) for file, part, use in reading.uses]
    with reading.attempt(people):
        source.add("members", [_members(people, reading)])
    if reading.settings.measures_audio:
        _add_audio(source, path, reading)
    return source


def _add_audio(source: Source, path: Path, reading: Reading) -> None:
    for file in sorted(path.rglob("*Group *")):
        group = re.search(r"Group (\d+)", file.name)
        if group and is_sound(file):
            with reading.attempt(file):
                source.add("audio", [audio_table(file, _recording(group[1]), "", reading)])


def _find(path: Path, pattern: str) -> list[Path]:
    """The corpus keeps superseded files in a folder named incorrect, and copies elsewhere."""
    by_name: dict[str, Path] = {}
    for file in sorted(path.rglob(pattern)):
        if "incorrect" not in file.relative_to(path).parts:
            by_name.setdefault(file.name, file)
    if not by_name:
        raise TeamdbError(f"{path} does not hold the GAP corpus: it has no file like {pattern}.")
    return list(by_name.values())


def _recording(label: str) -> str:
    """From a group's number, or a participant such as 7.Blue."""
    return f"group-{label.split('.')[0].zfill(2)}"


def _utterances(table: pd.DataFrame) -> pd.DataFrame:
    """Participant is group.Colour.utterance, and each sentence stands in quotation marks."""
    return table.assign(
        recording=table["member"].map(_recording),
        member=table["member"].str.replace(r"\.\d+$", "", regex=True),
        text=table["text"].str.removeprefix('"').str.removesuffix('"'),
    )


def _members(path: Path, reading: Reading) -> pd.DataFrame:
    """A group's leader has its highest Ind_Lead. Where several share that, the group has no leader."""
    sheet = read_sheets(path, reading, ("member",), [("member",)])[0]
    column = next((column for column in sheet.others() if column.name == "ind_lead"), None)
    if column is None:
        raise reading.unreadable(path, "the header has no Ind_Lead column.", sheet.header_line)
    sheet.use(column, "leader")
    names = sheet.required("member")
    members = sheet.table().assign(member=names, recording=list(map(_recording, names)), role="", person="")
    lead = pd.Series(sheet.numbers(column))
    is_highest = lead == lead.groupby(members["recording"]).transform("max")
    is_alone = is_highest.groupby(members["recording"]).transform("sum") == 1
    return members.assign(team=members["recording"], leader=is_highest & is_alone)
