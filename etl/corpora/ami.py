"""The AMI meeting corpus: RTTMs from pyannote's AMI-diarization-setup, and meetings.xml from the manual annotations."""

from pathlib import Path

from teamdb.errors import TeamdbError
from teamdb.etl.folder import read_transcripts
from teamdb.etl.intake.markup import read_xml
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.settings import TargetSettings
from teamdb.etl.intake.source import Source, table

_ROLES = {"PM": "project_manager", "ID": "industrial_designer", "UI": "interface_designer", "ME": "marketing_expert"}
_PHASES = {"a": "kickoff", "b": "functional", "c": "conceptual", "d": "detailed"}


def read(path: Path, reading: Reading) -> Source:
    """A team is a meeting's id less its last letter, which in a scenario meeting gives the project's phase."""
    rttms, index = sorted(path.rglob("*.rttm")), min(path.rglob("meetings.xml"), default=None)
    if not rttms or index is None:
        raise TeamdbError(f"{path} must hold AMI's RTTM files and its meetings.xml, at any depth.")
    source = Source()
    # The diarization set-up has each meeting twice, with and without vocal sounds.
    source.add("utterances", read_transcripts([f for f in rttms if "only_words" in f.parts] or rttms, reading))
    meetings = read_xml(index, reading, "list of meetings").iter("meeting")
    present, members, ratings = {file.stem for file in rttms}, [], []
    for meeting in (meeting for meeting in meetings if meeting.get("observation") in present):
        name = meeting.attrib["observation"]
        for speaker in meeting.iter("speaker"):
            role, person = speaker.get("role", ""), speaker.get("global_name", "")
            described = {"role": _ROLES.get(role, ""), "team": name.rstrip("abcdef"), "leader": role == "PM"}
            members.append({"recording": name, "member": person, "person": person, **described})
        if meeting.get("type") == "scenario" and name[-1] in _PHASES:
            ratings.append(
                {"recording": name, "target": "phase", "value": _PHASES[name[-1]], "rater": "", "origin": ""}
            )
    reading.settings.targets.setdefault("phase", TargetSettings(classes=list(_PHASES.values())))
    source.add("members", [table(members, reading.name(index))])
    source.add("ratings", [table(ratings, reading.name(index))])
    return source
