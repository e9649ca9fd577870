"""Which recordings belong to one team, and so must never be on both sides of a fold."""

import logging
from collections import defaultdict
from collections.abc import Sequence

from teamdb.errors import TeamdbError, some
from teamdb.names import folded
from teamdb.store.reading.timelines import Recording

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
    # Recordings that were loaded apart may spell one team in different ways.
    spellings = {folded(team): team for team in sorted(assigned.values(), reverse=True)}
    assigned = {name: spellings[folded(team)] for name, team in assigned.items()}
    by_person = defaultdict(set)
    for recording in recordings:
        for person in filter(None, (member["person"] for member in recording.members)):
            by_person[folded(person)].add(assigned[recording.name])
    if shared := sorted(person for person, their_teams in by_person.items() if len(their_teams) > 1):
        log.warning(
            "In more than one team: %s. Those teams are not independent, so results may look surer than they are.",
            some(shared),
        )
    return assigned


def _refuse_recurring_names(recordings: Sequence[Recording]) -> None:
    by_name: dict[str, dict[str, tuple[str, Recording]]] = defaultdict(dict)
    for recording in recordings:
        for member in recording.members:
            by_name[folded(member["name"])][recording.name] = member["name"], recording
    for appearances in by_name.values():
        without_team = [(name, recording) for name, recording in appearances.values() if recording.team is None]
        if len(appearances) > 1 and without_team:
            name, teamless = without_team[0]
            other = next(recording for _, recording in appearances.values() if recording is not teamless)
            raise TeamdbError(
                f"{name} is in both {teamless.name} and {other.name}, and no team is given for {teamless.name}. "
                "Results look surer than they are if one team is counted as several.\n"
                "Add a team column to members.csv, or if every recording is of a different team, add --teams recording."
            )
