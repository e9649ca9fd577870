"""The rated spans of a study, which a contrast compares."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from teamdb.errors import TeamdbError
from teamdb.evidence.association import MIN_TEAMS
from teamdb.segments import segments
from teamdb.store.reading.catalog import Study
from teamdb.store.reading.teams import teams_of
from teamdb.store.reading.timelines import Recording, recordings
from teamdb.targets import Outcome, Target

if TYPE_CHECKING:
    from teamdb.store.database import Database


@dataclass(frozen=True)
class RatedSpan:
    recording: Recording
    start_s: float
    end_s: float
    team: str
    outcome: Outcome

    @property
    def minutes(self) -> float:
        return (self.end_s - self.start_s) / 60

    @property
    def roles(self) -> set[str]:
        return {member["role"] for member in self.recording.members if member["role"]}

    @property
    def cast(self) -> set[str]:
        """The names and roles of its members."""
        return self.roles | {member["name"] for member in self.recording.members}


def rated_spans(db: Database, study: Study, target: Target, teams: str) -> list[RatedSpan]:
    """Many measures depend on the length of what is measured. Where length is the target, and so cannot be
    controlled for, every recording is cut into spans as long as the shortest recording."""
    rated = [recording for recording in recordings(db, study.name) if recording.rated(target)]
    target = target.fitted([recording.duration_s for recording in rated])
    team_of = teams_of(rated, teams)
    team_count = len(set(team_of.values()))
    if team_count < MIN_TEAMS:
        raise TeamdbError(f"A contrast needs {target.name} for at least {MIN_TEAMS} teams, not {team_count}.")
    coverage = db.read("graph/coverage", study=study.name, recording=None, windows=True)
    observed = {row["recording"]: row["observed"] for row in coverage}

    lengths = [recording.windows for recording in rated]
    longest_span = max(min(lengths), target.segment_windows(1)) if target.built_in else max(lengths)
    spans = []
    for recording in rated:
        window_s = recording.window_s
        ratings = recording.rated(target)
        for segment in segments(recording.name, observed[recording.name], ratings, target, window_s, longest_span):
            if segment.outcome is not None and (segment.scored or not target.built_in):
                start_s = segment.t * window_s
                end_s = (segment.t + segment.windows) * window_s
                spans.append(RatedSpan(recording, start_s, end_s, team_of[recording.name], segment.outcome))
    return spans
