"""The AMI meeting corpus: RTTMs from pyannote's AMI-diarization-setup, and meetings.xml from the manual annotations."""

from pathlib import Path
from xml.etree.ElementTree import Element

from teamdb.errors import TeamdbError
from teamdb.etl.folder import read_transcripts
from teamdb.etl.intake.markup import read_xml
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.settings import TargetSettings
from teamdb.etl.intake.source import Row, Source, table

_ROLES = {"PM": "project_manager", "ID": "industrial_designer", "UI": "interface_designer", "ME": "marketing_expert"}
_PHASES = {"a": "kickoff", "b": "functional", "c": "conceptual", "d": "detailed"}


def read(path: Path, reading: Reading) -> Source:
    """A team is a meeting's id less its last letter, which in a scenario meeting gives the project's phase."""
    rttms = sorted(path.rglob("*.rttm"))
    index = min(path.rglob("meetings.xml"), default=None)
    if not rttms or index is None:
        raise TeamdbError(f"{path} must hold AMI's RTTM files and its meetings.xml, at any depth.")
    source = Source()
    # The diarization set-up has each meeting twice, with and without vocal sounds.
    words_only = [file for file in rttms if "only_words" in file.parts]
    source.add("utterances", read_transcripts(words_only or rttms, reading))

    recordings = {file.stem for file in rttms}
    members = []
    ratings = []
    for meeting in read_xml(index, reading, "list of meetings").iter("meeting"):
        name = meeting.get("observation", "")
        if name not in recordings:
            continue
        members += [_member(speaker, name) for speaker in meeting.iter("speaker")]
        if meeting.get("type") == "scenario" and name[-1] in _PHASES:
            phase = _PHASES[name[-1]]
            ratings.append({"recording": name, "target": "phase", "value": phase, "rater": "", "origin": ""})
    reading.settings.targets.setdefault("phase", TargetSettings(classes=list(_PHASES.values())))
    source.add("members", [table(members, reading.name(index))])
    source.add("ratings", [table(ratings, reading.name(index))])
    return source


def _member(speaker: Element, meeting: str) -> Row:
    role = speaker.get("role", "")
    person = speaker.get("global_name", "")
    return {
        "recording": meeting,
        "member": person,
        "person": person,
        "role": _ROLES.get(role, ""),
        "team": meeting.rstrip("abcdef"),
        "leader": role == "PM",
    }
