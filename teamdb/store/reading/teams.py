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
    if teams == "recording" or not recording.team:
        return recording.name
    return recording.team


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
    _warn_of_shared_people(recordings, assigned)
    return assigned


def _warn_of_shared_people(recordings: Sequence[Recording], team_by_recording: dict[str, str]) -> None:
    teams_by_person = defaultdict(set)
    for recording in recordings:
        for member in recording.members:
            if member["person"]:
                teams_by_person[folded(member["person"])].add(team_by_recording[recording.name])
    shared = sorted(person for person, teams in teams_by_person.items() if len(teams) > 1)
    if shared:
        log.warning(
            "In more than one team: %s. Those teams are not independent, so results may look surer than they are.",
            some(shared),
        )


def _refuse_recurring_names(recordings: Sequence[Recording]) -> None:
    """A name in two recordings may be one person, unless both recordings say which team they are of."""
    teamless = {recording.name for recording in recordings if recording.team is None}
    # For each name, how each recording that has it spells it.
    appearances: dict[str, dict[str, str]] = defaultdict(dict)
    for recording in recordings:
        for name in recording.member_names:
            appearances[folded(name)][recording.name] = name
    for spelling_in in appearances.values():
        without_team = [name for name in spelling_in if name in teamless]
        if len(spelling_in) > 1 and without_team:
            first = without_team[0]
            other = next(name for name in spelling_in if name != first)
            raise TeamdbError(
                f"{spelling_in[first]} is in both {first} and {other}, and no team is given for {first}. "
                "Results look surer than they are if one team is counted as several.\n"
                "Add a team column to members.csv, or if every recording is of a different team, add --teams recording."
            )
