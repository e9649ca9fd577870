"""Reading whole recordings out of the graph as arrays, so that training sees whatever the graph holds."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from teamdb.errors import TeamdbError
from teamdb.features import Feature
from teamdb.segments import Rating
from teamdb.targets import Target

if TYPE_CHECKING:
    from teamdb.store.database import Database
    from teamdb.store.recordings import RecordingGraph

# These are read from the Member node, and every other feature from the state.
_OF_MEMBER = ("role", "leader")


@dataclass(frozen=True)
class Recording:
    """What a recording is, without its states. `members` are property maps in order of name."""

    name: str
    team: str | None
    duration_s: float
    windows: int
    window_s: float
    digest: str
    presence_given: bool
    features: list[Feature]
    members: list[dict[str, Any]]
    ratings: list[dict[str, Any]]
    live: bool = False
    left_out: frozenset[str] = frozenset()

    def rated(self, target: Target) -> list[Rating]:
        if target.built_in:
            # A recording that is still being watched has no duration yet.
            return [] if self.live else [Rating(target.of_duration(self.duration_s), 0, self.duration_s, whole=True)]
        own = (rating for rating in self.ratings if rating["target"] == target.name)
        return [Rating(rating["value"], rating["start_s"], rating["end_s"], bool(rating["whole"])) for rating in own]

    def only(self, members: str) -> Self:
        """With the `leader`, the `rest` or `all`. A recording with no leader has neither of the first two."""
        if members not in ("leader", "rest", "all"):
            raise TeamdbError(f"members is leader, rest or all, not {members}.")
        if members == "all":
            return self
        has_leader = any(member["leader"] for member in self.members)
        kept = [member for member in self.members if has_leader and bool(member["leader"]) == (members == "leader")]
        return replace(self, members=kept, left_out=frozenset(m["name"] for m in self.members if m not in kept))


@dataclass(frozen=True)
class Timeline:
    """A recording's states and edges, over all its T windows and N members."""

    recording: Recording
    present: np.ndarray  # [T, N]
    broadcast: np.ndarray  # [T, N listeners, N speakers]
    identity: np.ndarray  # [T, N]: an edge into this state from one window earlier
    values: dict[Feature, np.ndarray]  # [T, N] of objects, None where absent

    @property
    def observed(self) -> list[int]:
        return np.flatnonzero(self.present.any(1)).tolist()

    def only(self, members: str) -> Timeline:
        """As `Recording.only`."""
        recording = self.recording.only(members)
        kept = [slot for slot, member in enumerate(self.recording.members) if member in recording.members]
        values = {feature: own[:, kept] for feature, own in self.values.items()}
        return Timeline(
            recording, self.present[:, kept], self.broadcast[:, kept][..., kept], self.identity[:, kept], values
        )


def recordings(db: Database, study: str, names: Sequence[str] | None = None, members: str = "all") -> list[Recording]:
    rows = db.read("graph/recordings", study=study, recordings=None if names is None else list(names))
    return [
        Recording(**{**row, "features": [Feature(**f) for f in json.loads(row["features"])]}).only(members)
        for row in rows
    ]


def timelines(db: Database, study: str, wanted: Sequence[Recording], features: Sequence[Feature]) -> list[Timeline]:
    of_state = [feature for feature in features if feature.name not in _OF_MEMBER]
    rows = db.read(
        "graph/states", study=study, recordings=[r.name for r in wanted], features=[f.name for f in of_state]
    )
    found = {name: list(own) for name, own in groupby(rows, key=lambda row: row["recording"])}
    return [_timeline(recording, found.get(recording.name, []), features, of_state) for recording in wanted]


def unstored(graph: RecordingGraph, first: int, stored: Recording | None = None) -> Timeline:
    """A built recording's windows from `first` on. If it is `stored` already, it belongs to that one's team."""
    members = [{"role": None, "person": None, "thresholds": (), **member} for member in graph.members]
    own = {name: graph.properties[name] for name in ("duration_s", "windows", "window_s", "presence_given")}
    team = graph.properties.get("team") or (stored.team if stored else None)
    recording = Recording(graph.name, team, digest="", features=graph.features, members=members, ratings=[], **own)
    slots = {member["name"]: slot for slot, member in enumerate(members)}
    t, slot = np.array([(state["t"], slots[state["member"]]) for state in graph.states], int).reshape(-1, 2).T
    t, shape = np.maximum(t - first + 1, 0), (recording.windows - first + 1, len(slots))
    # Row 0 takes whatever lies before `first`, and is dropped.
    present, identity, broadcast = np.zeros(shape, bool), np.zeros(shape, bool), np.zeros((*shape, len(slots)), bool)
    (speaker, listener), (_, later) = (
        np.array(pairs, int).reshape(-1, 2).T for pairs in (graph.broadcast, graph.identity)
    )
    present[t, slot] = identity[t[later], slot[later]] = broadcast[t[speaker], slot[listener], slot[speaker]] = True
    values = {feature: np.full(shape, None) for feature in {*graph.features, Feature("role", "leader")}}
    for feature, held in values.items():
        holders = (members[at] for at in slot) if feature.name in _OF_MEMBER else graph.states
        held[t, slot] = np.fromiter((holder.get(feature.name) for holder in holders), object, len(t))
    return Timeline(recording, present[1:], broadcast[1:], identity[1:], {f: held[1:] for f, held in values.items()})


def _timeline(
    recording: Recording, rows: list[dict[str, Any]], features: Sequence[Feature], of_state: list[Feature]
) -> Timeline:
    slots = {member["name"]: slot for slot, member in enumerate(recording.members)}
    shape = (recording.windows, len(slots))
    present, identity = np.zeros(shape, bool), np.zeros(shape, bool)
    broadcast = np.zeros((*shape, len(slots)), bool)
    values = {feature: np.full(shape, None) for feature in features}
    for row in (row for row in rows if row["member"] not in recording.left_out):
        slot = slots[row["member"]]
        row["broadcast"] = [edge for edge in row["broadcast"] if edge[2] not in recording.left_out]
        present[row["t"], slot] = True
        for feature, column in zip(of_state, zip(*row["values"], strict=True), strict=False):
            values[feature][row["t"], slot] = np.fromiter(column, object, len(column))
        for feature in set(features) - set(of_state):
            values[feature][:, slot] = recording.members[slot][feature.name]
        odd = [edge for edge in row["broadcast"] if edge[0] != edge[1] or slots.get(edge[2], slot) == slot]
        odd += [edge for edge in row["identity"] if edge[0] + 1 != edge[1] or edge[2] != row["member"]]
        if odd:
            raise TeamdbError(
                f"In {recording.name}, an edge from {row['member']} in window {odd[0][0]} does not fit a time-expanded "
                "graph. BROADCAST joins two members in one window, and IDENTITY joins one member's consecutive windows."
            )
        broadcast[[edge[0] for edge in row["broadcast"]], [slots[edge[2]] for edge in row["broadcast"]], slot] = True
        identity[[edge[1] for edge in row["identity"]], slot] = True
    return Timeline(recording, present, broadcast, identity, values)
