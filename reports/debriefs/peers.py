"""A recording's talk beside the study's other teams and its own team's earlier recordings. Others go by role alone."""

import re
from collections.abc import Iterator

import pandas as pd

from teamdb.patterns import pattern
from teamdb.patterns.library import find_pattern
from teamdb.reports.debriefs.cast import Cast
from teamdb.store.database import Database, Row
from teamdb.store.reading.catalog import Study
from teamdb.store.reading.timelines import Recording, recordings


class Peers:
    def __init__(self, db: Database, study: Study) -> None:
        self.recordings = sorted(recordings(db, study.name), key=lambda recording: _natural(recording.name))
        self._shares = pattern(db, "talk-share", study=study.name).dropna(subset="share")
        transitions = find_pattern("transitions")
        columns, rows = db.rows(transitions.text, transitions.filled({"study": study.name}))
        self._passes = pd.DataFrame(rows, columns=columns)

    def shares(self, recording: Recording, cast: Cast) -> list[Row]:
        """The members, with the shares that their role had `earlier` and among `others`. With no role, all count."""
        earlier, others = (self._shares[self._shares["recording"].isin(own)] for own in self._groups(recording))
        rows = []
        for member in cast.members:
            same = earlier["role"] == member["role"] if member["role"] else earlier["member"] == member["name"]
            alike = others[others["role"] == member["role"]] if member["role"] else others
            rows.append(member | {"earlier": earlier.loc[same, "share"].tolist(), "others": alike["share"].tolist()})
        return rows

    def networks(self, recording: Recording, cast: Cast) -> Iterator[tuple[str, pd.DataFrame, list[str]]]:
        """Who takes the floor after whom, as a title, a table of probabilities, and the nodes in order."""
        earlier, others = self._groups(recording)
        by_role = {member["role"]: member["short"] for member in cast.members}
        by_name = {member["name"]: member["short"] for member in cast.members}
        distinct = None not in by_role and len(by_role) == len(by_name)
        sides = [("This recording", [recording.name], "_member", by_name)]
        sides.append(("This team, earlier", earlier, *(("", by_role) if distinct else ("_member", by_name))))
        sides.append(("Other teams", others, "", {role: role for role in by_role if role}))
        for title, names, suffix, labels in sides:
            own = self._passes[self._passes["recording"].isin(names)]
            ends = {end: own[end + suffix].map(labels) for end in ("source", "target")}
            counts = own.assign(**ends).groupby(["source", "target"])["count"].sum().reset_index()
            if len(counts) and len(labels) > 1:
                probability = counts["count"] / counts.groupby("source")["count"].transform("sum")
                yield title, counts.assign(probability=probability), list(labels.values())

    def _groups(self, recording: Recording) -> tuple[list[str], list[str]]:
        """No date is stored, so a team's earlier recordings are those whose names come first."""
        names = [other.name for other in self.recordings]
        ours = [
            other.name
            for other in self.recordings
            if other.name == recording.name or (other.team and other.team == recording.team)
        ]
        return ours[: ours.index(recording.name)], [name for name in names if name not in ours]


def _natural(name: str) -> list[str | int]:
    """
    >>> sorted(["day10", "day2"], key=_natural)
    ['day2', 'day10']
    """
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", name))]
