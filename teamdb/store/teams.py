"""Which recordings belong to one team, and so must never be on both sides of a fold."""

import logging
from collections import defaultdict
from collections.abc import Sequence

from teamdb.errors import TeamdbError, some
from teamdb.store.timelines import Recording

log = logging.getLogger(__name__)


def team_of(recording: Recording, teams: str) -> str:
    """The team that the members sheet gives. With none, or with `teams="recording"`, the recording is its own."""
    return recording.name if teams == "recording" else recording.team or recording.name


def teams_of(recordings: Sequence[Recording], teams: str = "team") -> dict[str, str]:
    """Each recording's team, after checking that the teams can be told apart."""
    if teams not in ("team", "recording"):
        raise TeamdbError(f"--teams is team or recording, not {teams}.")
    if teams == "team":
        _refuse_recurring_names(recordings)
    assigned = {recording.name: team_of(recording, teams) for recording in recordings}
    by_person = defaultdict(set)
    for recording in recordings:
        for person in filter(None, (member["person"] for member in recording.members)):
            by_person[person].add(assigned[recording.name])
    if shared := sorted(person for person, own in by_person.items() if len(own) > 1):
        log.warning(
            "In more than one team: %s. Those teams are not independent, so results may look surer than they are.",
            some(shared),
        )
    return assigned


def _refuse_recurring_names(recordings: Sequence[Recording]) -> None:
    by_name = defaultdict(list)
    for recording in recordings:
        for member in recording.members:
            by_name[member["name"]].append(recording)
    for name, own in by_name.items():
        if len(own) > 1 and (teamless := next((r for r in own if r.team is None), None)):
            other = next(r for r in own if r is not teamless)
            raise TeamdbError(
                f"{name} is in both {teamless.name} and {other.name}, and no team is given for {teamless.name}. "
                "Results look surer than they are if one team is counted as several.\n"
                "Add a team column to members.csv, or if every recording is of a different team, add --teams recording."
            )
