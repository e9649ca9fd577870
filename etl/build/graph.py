"""A recording that has been laid out, as nodes and edges."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from teamdb.etl.audio import smile
from teamdb.etl.build import measuring
from teamdb.etl.build.layout import Layout
from teamdb.etl.build.turns import floor
from teamdb.etl.features import Measured, voice
from teamdb.etl.features.behavior import behavior
from teamdb.etl.features.windows import Windows
from teamdb.etl.readers.utterances import PREFIX
from teamdb.features import Feature
from teamdb.store.graph import Properties, RecordingGraph
from teamdb.store.reading.catalog import Study
from teamdb.store.reading.voice_rates import RATE_PROPERTY

_CAPTION_SLOP_S = 0.2
_UTTERANCE_PROPERTIES = ("study", "recording", "member", "start_s", "end_s", "text", "addressee", "teamdb_key")


def build(layout: Layout, extract_for: Study | None = None, *, live: bool = False) -> RecordingGraph:
    """With `extract_for`, it has the slow features that this study asks for. A `live` one has only the live groups."""
    material = layout.material
    if extract_for:
        material = replace(material, study=extract_for.name, extraction=extract_for.extraction)
    parts = measuring.by_measurer(material, live=live)
    measured = measuring.combined(parts, layout.speaking & layout.present)
    state_values = {feature.name: measured[feature] for feature in sorted(measured)}
    behaviors = behavior(measured, layout.speaking, layout.members)
    if behaviors is not None:
        state_values["behavior"] = behaviors

    table = material.utterances
    emobase = voice.emobase(material)
    if emobase is not None:
        table = table.assign(**{PREFIX + "emobase": pd.Series(emobase, table.index, dtype=object)})
    utterances = _utterances(table)
    sequence = floor(utterances, material.speech, layout.present.sum(1) > 0, material.grid.window_ms)

    shows = _shows(table, measured, has_behaviors=behaviors is not None)
    from_audio = emobase is not None or measuring.has_voice_from_audio(parts)
    broadcast, identity = edges(layout.present, layout.speaking)
    return RecordingGraph(
        material.recording,
        _properties(layout, shows, from_audio=from_audio),
        _features(layout, measured),
        layout.members,
        _states(layout.members, layout.present, state_values, material.grid),
        broadcast,
        identity,
        utterances,
        _ratings(material.tables.get("ratings"), layout.duration_ms),
        sequence.turns,
        sequence.next_turn,
        sequence.follows,
    )


def _properties(layout: Layout, shows: list[str], *, from_audio: bool) -> Properties:
    stays = layout.material.tables.get("members")
    return _filled(
        {
            "team": None if stays is None else next(filter(None, stays["team"]), None),
            "duration_s": layout.duration_ms / 1000,
            "window_s": layout.window_s,
            "windows": layout.material.grid.count,
            "shows": shows,
            "unattributed_s": layout.unattributed_s,
            "presence_given": stays is not None and bool(stays[["start_ms", "end_ms"]].notna().any(axis=None)),
            RATE_PROPERTY: smile.RATE if from_audio else None,
        }
    )


def _features(layout: Layout, measured: Measured) -> list[Feature]:
    """Those that some state or member has a value of."""
    features = sorted(feature for feature, values in measured.items() if pd.notna(values[layout.present]).any())
    if any("role" in member for member in layout.members):
        features.append(Feature("role", "role", "category"))
    if any(member["leader"] for member in layout.members):
        features.append(Feature("role", "leader"))
    return features


def _shows(utterances: pd.DataFrame, measured: Measured, *, has_behaviors: bool) -> list[str]:
    """What the source can show. A pattern that needs anything else is null for this recording, never zero."""
    timed = bool((utterances["end_ms"] > utterances["start_ms"]).any())
    format_shows_overlaps = utterances["shows_overlaps"].all()
    overlapping = measured[Feature("timing", "overlap_s")].max() > _CAPTION_SLOP_S
    shown = {
        "durations": timed,
        "overlaps": timed and (overlapping or format_shows_overlaps),
        "text": utterances["text"].any(),
        "addressees": utterances["addressee"].any(),
        "behaviors": has_behaviors,
    }
    return [name for name, is_shown in shown.items() if is_shown]


def edges(present: np.ndarray, speaking: np.ndarray) -> tuple[list[list[int]], list[list[int]]]:
    """The BROADCAST and IDENTITY edges, between states that are numbered window by window."""
    state = np.cumsum(present).reshape(present.shape) - 1  # [window, member]
    t, speaker = np.nonzero(speaking & present)  # [speaking state]
    listens = present[t] & (np.arange(present.shape[1]) != speaker[:, None])  # [speaking state, member]
    heard, listener = np.nonzero(listens)  # [edge]
    broadcast = np.column_stack([state[t, speaker][heard], state[t[heard], listener]])
    stays = present[:-1] & present[1:]  # [window - 1, member]
    identity = np.column_stack([state[:-1][stays], state[1:][stays]])
    return broadcast.tolist(), identity.tolist()


def _states(
    members: list[Properties], present: np.ndarray, measured: dict[str, np.ndarray], grid: Windows
) -> list[Properties]:
    t, slots = np.nonzero(present)
    columns = {
        "member": [members[slot]["name"] for slot in slots.tolist()],
        "role": [members[slot].get("role") for slot in slots.tolist()],
        "t": t.tolist(),
        "start_s": (t * grid.window_ms / 1000).tolist(),
        **{name: values[present].tolist() for name, values in measured.items()},
    }
    return _rows(columns)


def _utterances(table: pd.DataFrame) -> list[Properties]:
    columns = {
        "member": table["member"].tolist(),
        "start_s": (table["start_ms"] / 1000).tolist(),
        "end_s": (table["end_ms"] / 1000).tolist(),
        "text": table["text"].tolist(),
        "addressee": table["addressee"].tolist(),
    }
    for column in sorted(table.columns[table.columns.str.startswith(PREFIX)]):
        name = column.removeprefix(PREFIX)
        columns[f"{name}_column" if name in _UTTERANCE_PROPERTIES else name] = table[column].tolist()
    return _rows(columns)


def _ratings(table: pd.DataFrame | None, duration_ms: int) -> list[Properties]:
    if table is None:
        return []
    table = table.sort_values(["target", "start_ms", "rater"], kind="stable")
    columns = {name: table[name].tolist() for name in ("target", "rater", "value")}
    return _rows(
        {
            **columns,
            "start_s": (table["start_ms"].fillna(0) / 1000).tolist(),
            "end_s": (table["end_ms"].fillna(duration_ms) / 1000).tolist(),
            "whole": table["start_ms"].isna().tolist(),
        }
    )


def _rows(columns: dict[str, list[Any]]) -> list[Properties]:
    return [_filled(dict(zip(columns, values, strict=True))) for values in zip(*columns.values(), strict=True)]


def _filled(properties: Properties) -> Properties:
    """What was not measured or not given is absent: never null, NaN or blank."""
    return {key: value for key, value in properties.items() if value is not None and value == value and value != ""}
