"""A recording's talk beside the study's other teams and its own team's earlier recordings. Others go by role alone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from teamdb.patterns import pattern
from teamdb.patterns.library import find_pattern
from teamdb.reports.debriefs.cast import Cast
from teamdb.store.database import Database, Row
from teamdb.store.reading.catalog import Study
from teamdb.store.reading.timelines import Recording, recordings


class _Nodes(NamedTuple):
    """The columns that name the two ends of a pass of the floor, and each name's label in the network."""

    source_column: str
    target_column: str
    labels: dict[str, str]


class Peers:
    """The talk of a whole study, read once for all its debriefs."""

    def __init__(self, db: Database, study: Study) -> None:
        self.recordings = sorted(recordings(db, study.name), key=lambda recording: _natural(recording.name))
        self._shares = pattern(db, "talk-share", study=study.name).dropna(subset="share")
        transitions = find_pattern("transitions")
        columns, rows = db.rows(transitions.text, transitions.filled({"study": study.name}))
        self._passes = pd.DataFrame(rows, columns=columns)

    def shares(self, recording: Recording, cast: Cast) -> list[Row]:
        """The members, with the shares that their role had `earlier` and among `others`. With no role, all count."""
        earlier_names, other_names = self._earlier_and_others(recording)
        earlier = self._shares[self._shares["recording"].isin(earlier_names)]
        others = self._shares[self._shares["recording"].isin(other_names)]
        rows = []
        for member in cast.members:
            if member["role"]:
                themselves = earlier[earlier["role"] == member["role"]]
                alike = others[others["role"] == member["role"]]
            else:
                themselves = earlier[earlier["member"] == member["name"]]
                alike = others
            rows.append(member | {"earlier": themselves["share"].tolist(), "others": alike["share"].tolist()})
        return rows

    def networks(self, recording: Recording, cast: Cast) -> Iterator[tuple[str, pd.DataFrame, list[str]]]:
        """Who takes the floor after whom, as a title, a table of probabilities, and the nodes in order."""
        earlier, others = self._earlier_and_others(recording)
        by_name = _Nodes("source_member", "target_member", {member["name"]: member["short"] for member in cast.members})
        by_role = _Nodes("source", "target", {member["role"]: member["short"] for member in cast.members})
        roles_are_distinct = None not in by_role.labels and len(by_role.labels) == len(by_name.labels)
        roles_alone = _Nodes("source", "target", {role: role for role in by_role.labels if role})
        sides = (
            ("This recording", [recording.name], by_name),
            ("This team, earlier", earlier, by_role if roles_are_distinct else by_name),
            ("Other teams", others, roles_alone),
        )
        for title, recording_names, nodes in sides:
            passes = self._passes[self._passes["recording"].isin(recording_names)]
            labelled = passes.assign(
                source=passes[nodes.source_column].map(nodes.labels),
                target=passes[nodes.target_column].map(nodes.labels),
            )
            counts = labelled.groupby(["source", "target"])["count"].sum().reset_index()
            if len(counts) and len(nodes.labels) > 1:
                probability = counts["count"] / counts.groupby("source")["count"].transform("sum")
                yield title, counts.assign(probability=probability), list(nodes.labels.values())

    def _earlier_and_others(self, recording: Recording) -> tuple[list[str], list[str]]:
        """No date is stored, so a team's earlier recordings are those whose names come first."""
        of_this_team = []
        of_other_teams = []
        for other in self.recordings:
            if other.name == recording.name or (other.team and other.team == recording.team):
                of_this_team.append(other.name)
            else:
                of_other_teams.append(other.name)
        return of_this_team[: of_this_team.index(recording.name)], of_other_teams


def _natural(name: str) -> list[str | int]:
    """
    >>> sorted(["day10", "day2"], key=_natural)
    ['day2', 'day10']
    """
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]
