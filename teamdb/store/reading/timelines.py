"""Reading whole recordings out of the graph as arrays, so that training sees whatever the graph holds."""

from __future__ import annotations

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from teamdb.errors import TeamdbError
from teamdb.features import Feature
from teamdb.segments import Rating
from teamdb.system import collector
from teamdb.targets import Target

if TYPE_CHECKING:
    from teamdb.store.database import Database
    from teamdb.store.writing.recordings import RecordingGraph

# These are read from the Member node, and every other feature from the state.
_OF_MEMBER = ("role", "leader")
_RECORDINGS_AT_ONCE = 12


class MisfitError(TeamdbError):
    """The stored states and edges are not those of the recording that was asked for."""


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

    def window_at(self, time_s: float) -> int:
        return round(time_s * 1000) // round(self.window_s * 1000)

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


@collector.paused()
def timelines(db: Database, study: str, wanted: Sequence[Recording], features: Sequence[Feature]) -> list[Timeline]:
    of_state = [feature for feature in features if feature.name not in _OF_MEMBER]

    def read(some: Sequence[Recording]) -> list[Timeline]:
        asked = {"recordings": [recording.name for recording in some], "features": [f.name for f in of_state]}
        rows = {row["recording"]: row for row in db.read("graph/states", study=study, **asked)}
        if gone := [recording.name for recording in some if recording.name not in rows]:
            raise MisfitError(f"{gone[0]} was removed while it was being read. Run the command again.")
        return [_timeline(recording, rows[recording.name], features) for recording in some]

    # The server reads one part while this process unpacks another.
    step = max(1, min(_RECORDINGS_AT_ONCE, len(wanted) // 4))
    with ThreadPoolExecutor(3) as pool:
        return list(chain.from_iterable(pool.map(read, (wanted[at : at + step] for at in range(0, len(wanted), step)))))


def unstored(graph: RecordingGraph, first: int, stored: Recording | None = None) -> Timeline:
    """A built recording's windows from `first` on. If it is `stored` already, it belongs to that one's team."""
    members = [{"role": None, "person": None, "thresholds": (), **member} for member in graph.members]
    own = {name: graph.properties[name] for name in ("duration_s", "windows", "window_s", "presence_given")}
    team = graph.properties.get("team") or (stored.team if stored else None)
    recording = Recording(
        graph.name, team, digest="", features=graph.features, members=members, ratings=graph.ratings, **own
    )
    states, edges = graph.states, np.array([*graph.broadcast, *graph.identity], int).reshape(-1, 2)
    features = sorted({*graph.features, Feature("role", "leader")})
    ids = np.array([at for at, state in enumerate(states) if state["t"] >= first], int)
    inside = np.isin(edges, ids).all(1)
    row = {
        "ids": ids,
        "members": [states[at]["member"] for at in ids],
        "t": [states[at]["t"] - first for at in ids],
        "values": [[states[at].get(f.name) for at in ids] for f in features if f.name not in _OF_MEMBER],
        "sources": edges[inside, 0],
        "targets": edges[inside, 1],
        "identity": (np.arange(len(edges)) >= len(graph.broadcast))[inside],
    }
    return replace(_timeline(replace(recording, windows=recording.windows - first), row, features), recording=recording)


def _timeline(recording: Recording, row: dict[str, Any], features: Sequence[Feature]) -> Timeline:
    """From a row of `graph/states`. Members who are left out share one more slot, which is dropped at the end."""
    slots, count = {member["name"]: slot for slot, member in enumerate(recording.members)}, len(recording.members)
    ids, t, slot = (np.array(own, int) for own in (row["ids"], row["t"], [slots.get(m, count) for m in row["members"]]))
    if (len(t) and t.max() >= recording.windows) or not set(row["members"]) <= slots.keys() | recording.left_out:
        raise MisfitError(f"{recording.name} was changed while it was being read. Run the command again.")
    order, is_identity = np.argsort(ids), np.array(row["identity"], bool)
    ends = np.array([row["sources"], row["targets"]], int)
    source, target = order[np.searchsorted(ids, ends, sorter=order).clip(max=len(ids) - 1)]
    fits = (ids[target] == ends[1]) & (t[target] == t[source] + is_identity)
    fits &= ((slot[source] == slot[target]) == is_identity) | (slot[source] == count)
    if not fits.all():
        odd = source[fits.argmin()]
        raise MisfitError(
            f"In {recording.name}, an edge from {row['members'][odd]} in window {t[odd]} does not fit a time-expanded "
            "graph. BROADCAST joins two members in one window, and IDENTITY joins one member's consecutive windows."
        )
    shape = (recording.windows, count + 1)
    present, identity, broadcast = np.zeros(shape, bool), np.zeros(shape, bool), np.zeros((*shape, count + 1), bool)
    later, speaker, listener = target[is_identity], source[~is_identity], target[~is_identity]
    present[t, slot] = identity[t[later], slot[later]] = broadcast[t[speaker], slot[listener], slot[speaker]] = True
    values, columns = {feature: np.full(shape, None) for feature in features}, iter(row["values"])
    for feature, held in values.items():
        if feature.name in _OF_MEMBER:
            held[:, :count] = [member[feature.name] for member in recording.members]
        else:
            held[t, slot] = np.fromiter(next(columns), object, len(t))
    values = {feature: held[:, :count] for feature, held in values.items()}
    return Timeline(recording, present[:, :count], broadcast[:, :count, :count], identity[:, :count], values)
