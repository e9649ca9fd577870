"""From the graph in Neo4j to tensors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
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


def graphs(
    db: Database,
    study: str | None = None,
    *,
    recording: str | None = None,
    target: str | None = None,
    features: Sequence[str] | None = None,
) -> Graphs:
    """Every segment of a study or of one recording. With a `target`, segments follow its rated spans."""
    found = find_study(db, study, recording=recording, target=target)
    refuse_mixed_voice(db, found)
    wanted = recordings(db, found.name, None if recording is None else [recording])
    lines = timelines(db, found.name, wanted, chosen_features(wanted, features))
    known = found.target(target).fitted([r.duration_s for r in recordings(db, found.name)]) if target else None
    windows = known.segment_windows(found.segment_windows) if known else found.segment_windows
    return replace(tensors(lines, cut(lines, known, windows)), target=known)


def graph(
    db: Database, recording: str, start_s: float = 0, windows: int | None = None, *, study: str | None = None
) -> Graphs:
    """One graph of `windows` windows (default: a segment's), from the window that holds `start_s`."""
    found = find_study(db, study, recording=recording)
    (wanted,) = recordings(db, found.name, [recording])
    t = wanted.window_at(start_s)
    length = min(found.segment_windows if windows is None else windows, wanted.windows - t)
    if t < 0 or length < 1:
        raise TeamdbError(f"{recording} lasts {wanted.duration_s:g} s, so that span holds none of its windows.")
    return tensors(timelines(db, found.name, [wanted], wanted.features), [Segment(recording, t, length)])


def chosen_features(found: Iterable[Recording], groups: Sequence[str] | None) -> list[Feature]:
    """The features of these groups that any of the recordings has. Without groups, all of them."""
    features = sorted({feature for recording in found for feature in recording.features})
    held = {feature.group for feature in features}
    for group in groups or ():
        if group not in held:
            raise TeamdbError(f"The study has no {group} features. {nearest(group, held)}")
    return [feature for feature in features if not groups or feature.group in groups]


def cut(lines: Iterable[Timeline], target: Target | None, segment_windows: int) -> list[Segment]:
    return [
        segment
        for line in lines
        for segment in segments(
            line.recording.name,
            line.observed,
            line.recording.rated(target) if target else [],
            target,
            line.recording.window_s,
            segment_windows,
        )
    ]


def tensors(lines: Sequence[Timeline], wanted: Sequence[Segment], windows: int | None = None) -> Graphs:
    """The `wanted` segments of these recordings, padded to `windows` (default: the longest)."""
    used = {segment.recording for segment in wanted}
    by_name = {line.recording.name: line for line in lines if line.recording.name in used}
    features = sorted({feature for line in by_name.values() for feature in line.values})
    columns = [column for feature in features for column in _columns(feature, by_name.values())]
    windows = windows or max((segment.windows for segment in wanted), default=1)
    slots = max((line.present.shape[1] for line in by_name.values()), default=0)

    values = np.full((len(wanted), windows, slots, len(columns)), np.nan, np.float32)
    present, identity = np.zeros(values.shape[:3], bool), np.zeros(values.shape[:3], bool)
    broadcast = np.zeros((*values.shape[:3], slots), bool)
    name, dense = None, np.zeros(0)
    for row, segment in enumerate(wanted):
        line = by_name[segment.recording]
        if name != segment.recording:
            name, dense = segment.recording, _dense(line, columns)
        span, length, members = slice(segment.t, segment.t + segment.windows), segment.windows, line.present.shape[1]
        values[row, :length, :members] = dense[span]
        present[row, :length, :members] = line.present[span]
        broadcast[row, :length, :members, :members] = line.broadcast[span]
        identity[row, 1:length, :members] = line.identity[span][1:]
    rosters = {
        name: tuple(Member(m["name"], m["role"], tuple(m["thresholds"] or ())) for m in line.recording.members)
        for name, line in by_name.items()
    }
    return Graphs(
        torch.from_numpy(values),
        torch.from_numpy(present),
        torch.from_numpy(broadcast),
        torch.from_numpy(identity),
        tuple(columns),
        tuple(wanted),
        tuple(rosters[segment.recording] for segment in wanted),
        {name: line.recording.team for name, line in by_name.items()},
        window_s=lines[0].recording.window_s if lines else Graphs.window_s,
    )


def _levels(value: str | list[str] | None) -> list[str]:
    return [] if value is None else value if isinstance(value, list) else [str(value)]


def _columns(feature: Feature, lines: Iterable[Timeline]) -> list[Column]:
    if feature.kind == "number":
        return [Column(feature)]
    # A role is the same in every window.
    windows = slice(1 if feature.name == "role" else None)
    held = (
        value for line in lines if feature in line.recording.features for value in line.values[feature][windows].flat
    )
    if feature.kind == "category":
        return [Column(feature, level) for level in sorted({level for value in held for level in _levels(value)})]
    return [Column(feature, index) for index in range(len(next(filter(None, held), b"")) // 4)]


def _dense(line: Timeline, columns: list[Column]) -> np.ndarray:
    """[T, N, F]. A feature that the recording does not have is unmeasured throughout."""
    dense = np.full((*line.present.shape, len(columns)), np.nan, np.float32)
    positions: dict[Feature, dict[object, int]] = {}
    for position, column in enumerate(columns):
        positions.setdefault(column.feature, {})[column.part] = position
    for feature, parts in positions.items():
        if feature not in line.recording.features and feature.name != "leader":
            continue
        held, first = line.values[feature], min(parts.values())
        own = dense[..., first : first + len(parts)]
        if feature.kind == "number":
            try:
                own[..., 0] = held.astype(np.float32)
            except (TypeError, ValueError):
                raise TeamdbError(f"In {line.recording.name}, a state's {feature.name} is not a number.") from None
            continue
        own[:] = 0 if feature.kind == "category" else np.nan
        if feature.name == "role":
            own[:] = [[level == role for level in parts] for role in held[0]]
            continue
        for t, slot in zip(*np.nonzero(np.not_equal(held, None)), strict=True):  # type: ignore[call-overload]
            if feature.kind == "vector":
                own[t, slot] = np.frombuffer(held[t, slot], "<f4")
            for level in _levels(held[t, slot]) if feature.kind == "category" else ():
                dense[t, slot, parts[level]] = 1
    dense[~line.present] = np.nan
    return dense
