"""Reading whole recordings out of the graph as arrays, so that training sees whatever the graph holds."""

from __future__ import annotations

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from teamdb.errors import TeamdbError
from teamdb.features import Feature
from teamdb.segments import Rating
from teamdb.store.graph import RecordingGraph
from teamdb.system import collector
from teamdb.targets import Target

if TYPE_CHECKING:
    from teamdb.store.database import Database, Row

# These are read from the Member node, and every other feature from the state.
_MEMBER_FEATURES = ("role", "leader")
_RECORDINGS_AT_ONCE = 12


class MisfitError(TeamdbError):
    """The stored states and edges are not those of the recording that was asked for."""


@dataclass(frozen=True)
class Recording:
    """What a recording is, without its states.

    `members` are property maps in order of name, and `left_out` names those whom `only` has taken from them.
    """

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

    @property
    def member_names(self) -> list[str]:
        return [member["name"] for member in self.members]

    def window_at(self, time_s: float) -> int:
        return round(time_s * 1000) // round(self.window_s * 1000)

    def rated(self, target: Target) -> list[Rating]:
        if target.built_in:
            # A recording that is still being watched has no duration yet.
            return [] if self.live else [Rating(target.of_duration(self.duration_s), 0, self.duration_s, whole=True)]
        return [
            Rating(rating["value"], rating["start_s"], rating["end_s"], bool(rating["whole"]))
            for rating in self.ratings
            if rating["target"] == target.name
        ]

    def only(self, members: str) -> Self:
        """With the `leader`, the `rest` or `all`. A recording with no leader has neither of the first two."""
        if members not in ("leader", "rest", "all"):
            raise TeamdbError(f"members is leader, rest or all, not {members}.")
        if members == "all":
            return self
        leaders = [member for member in self.members if member["leader"]]
        others = [member for member in self.members if not member["leader"]]
        kept = others if leaders and members == "rest" else leaders
        dropped = {member["name"] for member in self.members if member not in kept}
        return replace(self, members=kept, left_out=self.left_out | dropped)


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
        return self.narrowed_to(self.recording.only(members))

    def narrowed_to(self, recording: Recording) -> Timeline:
        """With only the members of `recording`, which is this one after `Recording.only`."""
        names = self.recording.member_names
        if recording.member_names == names:
            return replace(self, recording=recording)
        slots = [names.index(name) for name in recording.member_names]
        return Timeline(
            recording,
            present=self.present[:, slots],
            broadcast=self.broadcast[:, slots][:, :, slots],
            identity=self.identity[:, slots],
            values={feature: values[:, slots] for feature, values in self.values.items()},
        )


def recordings(db: Database, study: str, names: Sequence[str] | None = None, members: str = "all") -> list[Recording]:
    """The named recordings or all, in order of name, with the `members` that `Recording.only` keeps."""
    described = []
    for row in db.read("graph/recordings", study=study, recordings=None if names is None else list(names)):
        row["features"] = [Feature(**fields) for fields in json.loads(row["features"])]
        described.append(Recording(**row).only(members))
    return described


@collector.paused()
def timelines(db: Database, study: str, wanted: Sequence[Recording], features: Sequence[Feature]) -> list[Timeline]:
    """The timeline of each wanted recording, with the values of these features."""
    # The server reads one batch while this process unpacks another, so even a small study comes in several.
    batch_size = max(1, min(_RECORDINGS_AT_ONCE, len(wanted) // 4))
    batches = [wanted[start : start + batch_size] for start in range(0, len(wanted), batch_size)]
    with ThreadPoolExecutor(3) as pool:
        return list(chain.from_iterable(pool.map(partial(_read_batch, db, study, features), batches)))


def unstored(graph: RecordingGraph, first: int, stored: Recording | None = None) -> Timeline:
    """A built recording's windows from `first` on. If it is `stored` already, it belongs to that one's team."""
    stored_team = stored.team if stored else None
    recording = Recording(
        name=graph.name,
        team=graph.properties.get("team") or stored_team,
        duration_s=graph.properties["duration_s"],
        windows=graph.properties["windows"],
        window_s=graph.properties["window_s"],
        digest="",
        presence_given=graph.properties["presence_given"],
        features=graph.features,
        members=[{"role": None, "person": None, "thresholds": (), **member} for member in graph.members],
        ratings=graph.ratings,
    )
    features = sorted({*graph.features, Feature("role", "leader")})
    return _timeline(recording, _States.from_graph(graph, first, features), features, recording.windows - first)


@dataclass(frozen=True)
class _States:
    """One recording's S states and E edges, as flat lists."""

    ids: np.ndarray  # [S]
    members: list[str]  # [S]
    t: np.ndarray  # [S]
    values: dict[str, list[Any]]  # [S] for each feature's name
    source_ids: np.ndarray  # [E]
    target_ids: np.ndarray  # [E]
    is_identity: np.ndarray  # [E]: the others are BROADCAST

    @classmethod
    def from_row(cls, row: Row, features: Sequence[Feature]) -> Self:
        """From a row of `graph/states`."""
        return cls(
            ids=np.array(row["ids"], int),
            members=row["members"],
            t=np.array(row["t"], int),
            values=dict(zip(_state_properties(features), row["values"], strict=True)),
            source_ids=np.array(row["sources"], int),
            target_ids=np.array(row["targets"], int),
            is_identity=np.array(row["identity"], bool),
        )

    @classmethod
    def from_graph(cls, graph: RecordingGraph, first: int, features: Sequence[Feature]) -> Self:
        """The windows from `first`, which becomes window 0. A state's id is its position in the graph."""
        ids = [position for position, state in enumerate(graph.states) if state["t"] >= first]
        states = [graph.states[position] for position in ids]
        edges = np.array([*graph.broadcast, *graph.identity], int).reshape(-1, 2)
        is_identity = np.arange(len(edges)) >= len(graph.broadcast)
        is_inside = np.isin(edges, ids).all(1)
        return cls(
            ids=np.array(ids, int),
            members=[state["member"] for state in states],
            t=np.array([state["t"] - first for state in states], int),
            values={name: [state.get(name) for state in states] for name in _state_properties(features)},
            source_ids=edges[is_inside, 0],
            target_ids=edges[is_inside, 1],
            is_identity=is_identity[is_inside],
        )

    def positions(self, ids: np.ndarray) -> np.ndarray:
        """Where these ids are among the states. One that is not there gets the position of another."""
        order = np.argsort(self.ids)
        ranks = np.searchsorted(self.ids, ids, sorter=order)
        return order[ranks.clip(max=len(order) - 1)]


def _state_properties(features: Sequence[Feature]) -> list[str]:
    return [feature.name for feature in features if feature.name not in _MEMBER_FEATURES]


def _read_batch(db: Database, study: str, features: Sequence[Feature], batch: Sequence[Recording]) -> list[Timeline]:
    names = [recording.name for recording in batch]
    rows = db.read("graph/states", study=study, recordings=names, features=_state_properties(features))
    row_of = {row["recording"]: row for row in rows}
    removed = [name for name in names if name not in row_of]
    if removed:
        raise MisfitError(f"{removed[0]} was removed while it was being read. Run the command again.")
    return [
        _timeline(recording, _States.from_row(row_of[recording.name], features), features, recording.windows)
        for recording in batch
    ]


def _timeline(recording: Recording, states: _States, features: Sequence[Feature], windows: int) -> Timeline:
    """The states are those of everyone, so they are laid out for everyone before the left-out members go."""
    members = [*recording.members, *({"name": name} for name in recording.left_out)]
    slot_of = {member["name"]: slot for slot, member in enumerate(members)}
    if (states.t >= windows).any() or not slot_of.keys() >= set(states.members):
        raise MisfitError(f"{recording.name} was changed while it was being read. Run the command again.")
    t = states.t  # [S]
    slots = np.array([slot_of[name] for name in states.members], int)  # [S]
    sources, targets = _edge_ends(recording, states, slots)  # [E] each
    shape = (windows, len(members))

    present = np.zeros(shape, bool)
    present[t, slots] = True

    identity = np.zeros(shape, bool)
    continued = targets[states.is_identity]
    identity[t[continued], slots[continued]] = True

    broadcast = np.zeros((*shape, len(members)), bool)
    speakers = sources[~states.is_identity]
    listeners = targets[~states.is_identity]
    broadcast[t[speakers], slots[listeners], slots[speakers]] = True

    values = {feature: np.full(shape, None) for feature in features}
    for feature in features:
        if feature.name in _MEMBER_FEATURES:
            values[feature][:] = [member.get(feature.name) for member in members]
        else:
            values[feature][t, slots] = np.fromiter(states.values[feature.name], object, len(t))

    everyone = replace(recording, members=members, left_out=frozenset())
    return Timeline(everyone, present, broadcast, identity, values).narrowed_to(recording)


def _edge_ends(recording: Recording, states: _States, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions of each edge's source and target. An edge that a time-expanded graph cannot have is refused."""
    sources = states.positions(states.source_ids)
    targets = states.positions(states.target_ids)
    stays_in_recording = states.ids[targets] == states.target_ids
    windows_crossed = states.t[targets] - states.t[sources]
    is_same_member = slots[sources] == slots[targets]
    fits_identity = is_same_member & (windows_crossed == 1)
    fits_broadcast = ~is_same_member & (windows_crossed == 0)
    fits = stays_in_recording & np.where(states.is_identity, fits_identity, fits_broadcast)
    if not fits.all():
        source = sources[fits.argmin()]
        raise MisfitError(
            f"In {recording.name}, an edge from {states.members[source]} in window {states.t[source]} does not fit a "
            "time-expanded graph. BROADCAST joins two members in one window, and IDENTITY joins one member's "
            "consecutive windows."
        )
    return sources, targets
