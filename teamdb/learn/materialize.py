"""From the graph in Neo4j to tensors. Shapes use T windows, N members and F columns."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
import torch

from teamdb.errors import TeamdbError, nearest
from teamdb.features import Feature
from teamdb.learn.data.graphs import Column, Graphs, Member
from teamdb.segments import Segment, segments
from teamdb.store.reading.catalog import find_study
from teamdb.store.reading.timelines import Recording, Timeline, recordings, timelines
from teamdb.store.reading.voice_rates import refuse_mixed_voice
from teamdb.targets import Target

if TYPE_CHECKING:
    from teamdb.store.database import Database

_FLOAT32_BYTES = 4


def graphs(
    db: Database,
    study: str | None = None,
    *,
    recording: str | None = None,
    target: str | None = None,
    features: Sequence[str] | None = None,
) -> Graphs:
    """Read every segment of a study, or of one recording, as tensors.

    Args:
        db: The connection.
        study: The study. It may be left out where the other arguments fit only one.
        recording: Only this recording.
        target: Cut the segments along this target's rated spans, and give each its outcome.
        features: Groups of features, such as ["timing", "role"]. Default: all.
    Returns:
        Padded tensors, which `to_pyg` and `to_dataset` turn into PyG's types.
    """
    stored_study = find_study(db, study, recording=recording, target=target)
    refuse_mixed_voice(db, stored_study)
    wanted = recordings(db, stored_study.name, None if recording is None else [recording])
    lines = timelines(db, stored_study.name, wanted, chosen_features(wanted, features))
    if not target:
        return tensors(lines, cut(lines, None, stored_study.segment_windows))
    durations_s = [other.duration_s for other in recordings(db, stored_study.name)]
    fitted_target = stored_study.target(target).fitted(durations_s)
    segment_windows = fitted_target.segment_windows(stored_study.segment_windows)
    return replace(tensors(lines, cut(lines, fitted_target, segment_windows)), target=fitted_target)


def graph(
    db: Database, recording: str, start_s: float = 0, windows: int | None = None, *, study: str | None = None
) -> Graphs:
    """Read any one span of a recording as tensors.

    Args:
        db: The connection.
        recording: The recording's name.
        start_s: The span begins with the window that holds this time.
        windows: Its length, as far as the recording goes. Default: a segment's.
        study: The study, where several have this recording.
    Returns:
        As `graphs`, with one segment.
    """
    stored_study = find_study(db, study, recording=recording)
    (wanted,) = recordings(db, stored_study.name, [recording])
    t = wanted.window_at(start_s)
    length = min(stored_study.segment_windows if windows is None else windows, wanted.windows - t)
    if t < 0 or length < 1:
        raise TeamdbError(f"{recording} lasts {wanted.duration_s:g} s, so that span holds none of its windows.")
    return tensors(timelines(db, stored_study.name, [wanted], wanted.features), [Segment(recording, t, length)])


def chosen_features(of: Iterable[Recording], groups: Sequence[str] | None) -> list[Feature]:
    """The features of these groups that any of the recordings has. Without groups, all of them."""
    features = sorted({feature for recording in of for feature in recording.features})
    available = {feature.group for feature in features}
    for group in groups or ():
        if group not in available:
            raise TeamdbError(f"The study has no {group} features. {nearest(group, available)}")
    return [feature for feature in features if not groups or feature.group in groups]


def cut(lines: Iterable[Timeline], target: Target | None, segment_windows: int) -> list[Segment]:
    """The segments of all these recordings."""
    all_segments = []
    for line in lines:
        recording = line.recording
        ratings = recording.rated(target) if target else []
        all_segments += segments(recording.name, line.observed, ratings, target, recording.window_s, segment_windows)
    return all_segments


def tensors(lines: Sequence[Timeline], wanted: Sequence[Segment], windows: int | None = None) -> Graphs:
    """The `wanted` segments of these recordings, padded to `windows` (default: the longest)."""
    names = {segment.recording for segment in wanted}
    by_name = {line.recording.name: line for line in lines if line.recording.name in names}
    features = sorted({feature for line in by_name.values() for feature in line.values})
    columns = [column for feature in features for column in _columns(feature, by_name.values())]
    windows = windows or max((segment.windows for segment in wanted), default=1)
    slots = max((line.present.shape[1] for line in by_name.values()), default=0)

    states = (len(wanted), windows, slots)
    values = np.full((*states, len(columns)), np.nan, np.float32)
    present = np.zeros(states, bool)
    broadcast = np.zeros((*states, slots), bool)
    identity = np.zeros(states, bool)
    for name, of_recording in groupby(enumerate(wanted), key=lambda numbered: numbered[1].recording):
        line = by_name[name]
        members = line.present.shape[1]
        numbers = _as_numbers(line, columns)
        for position, segment in of_recording:
            span = slice(segment.t, segment.t + segment.windows)
            values[position, : segment.windows, :members] = numbers[span]
            present[position, : segment.windows, :members] = line.present[span]
            broadcast[position, : segment.windows, :members, :members] = line.broadcast[span]
            # No edge comes into a segment from before it.
            identity[position, 1 : segment.windows, :members] = line.identity[span][1:]

    rosters = {name: _roster(line.recording) for name, line in by_name.items()}
    return Graphs(
        values=torch.from_numpy(values),
        present=torch.from_numpy(present),
        broadcast=torch.from_numpy(broadcast),
        identity=torch.from_numpy(identity),
        columns=tuple(columns),
        segments=tuple(wanted),
        members=tuple(rosters[segment.recording] for segment in wanted),
        teams={name: line.recording.team for name, line in by_name.items()},
        window_s=lines[0].recording.window_s if lines else Graphs.window_s,
    )


def _roster(recording: Recording) -> tuple[Member, ...]:
    return tuple(
        Member(member["name"], member["role"], tuple(member["thresholds"] or ())) for member in recording.members
    )


def _levels(value: str | list[str] | None) -> list[str]:
    """Those that a state has of a category."""
    if value is None:
        return []
    return value if isinstance(value, list) else [str(value)]


def _columns(feature: Feature, lines: Collection[Timeline]) -> list[Column]:
    if feature.kind == "number":
        return [Column(feature)]
    # A role is the same in every window.
    windows = slice(1 if feature.name == "role" else None)
    having = [line for line in lines if feature in line.recording.features]
    stored = (value for line in having for value in line.values[feature][windows].flat)
    if feature.kind == "category":
        return [Column(feature, level) for level in sorted({level for value in stored for level in _levels(value)})]
    first_vector = next(filter(None, stored), b"")
    return [Column(feature, dimension) for dimension in range(len(first_vector) // _FLOAT32_BYTES)]


def _as_numbers(line: Timeline, columns: list[Column]) -> np.ndarray:
    """[T, N, F]. A feature that the recording does not have is unmeasured throughout."""
    numbers = np.full((*line.present.shape, len(columns)), np.nan, np.float32)
    first = 0
    for feature, of_feature in groupby(columns, key=lambda column: column.feature):
        parts = [column.part for column in of_feature]
        # In a recording with no leader, it is known that nobody leads.
        if feature in line.recording.features or feature.name == "leader":
            numbers[..., first : first + len(parts)] = _feature_as_numbers(line, feature, parts)
        first += len(parts)
    numbers[~line.present] = np.nan
    return numbers


def _feature_as_numbers(line: Timeline, feature: Feature, parts: list[str | int | None]) -> np.ndarray:
    """[T or 1, N, parts]"""
    stored = line.values[feature]
    if feature.kind == "number":
        try:
            return stored.astype(np.float32)[..., None]
        except (TypeError, ValueError):
            raise TeamdbError(f"In {line.recording.name}, a state's {feature.name} is not a number.") from None
    if feature.name == "role":
        return np.array([[[level == role for level in parts] for role in stored[0]]])

    filled = zip(*np.nonzero(np.not_equal(stored, None)), strict=True)  # type: ignore[call-overload]
    if feature.kind == "vector":
        vectors = np.full((*stored.shape, len(parts)), np.nan, np.float32)
        for state in filled:
            vectors[state] = np.frombuffer(stored[state], "<f4")
        return vectors
    one_hot = np.zeros((*stored.shape, len(parts)), np.float32)
    position_of = {level: position for position, level in enumerate(parts)}
    for t, slot in filled:
        for level in _levels(stored[t, slot]):
            one_hot[t, slot, position_of[level]] = 1
    return one_hot
