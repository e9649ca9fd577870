"""A recording that has been laid out, as nodes and edges."""

from typing import Any

import numpy as np
import pandas as pd

from teamdb.etl.build import measuring
from teamdb.etl.audio import smile
from teamdb.etl.features import Measured
from teamdb.etl.features.behavior import behavior
from teamdb.etl.build.turns import floor
from teamdb.etl.build.layout import Layout
from teamdb.etl.readers.utterances import PREFIX
from teamdb.etl.features.windows import Windows
from teamdb.features import SPEAKING
from teamdb.features import Feature
from teamdb.store.reading.catalog import Study
from teamdb.store.writing.recordings import Properties
from teamdb.store.writing.recordings import RecordingGraph
from teamdb.store.reading.voice_rates import RATE_PROPERTY

_CAPTION_SLOP_S = 0.2
_UTTERANCE_PROPERTIES = ("study", "recording", "member", "start_s", "end_s", "text", "addressee", "teamdb_key")


def build(layout: Layout, extract_for: Study | None = None) -> RecordingGraph:
    """With `extract_for`, it has the voice and text features that this study asks for."""
    tables, grid, present, speaking = layout.tables, layout.grid, layout.present, layout.timing[SPEAKING]
    slow, utterances = measuring.extracted(layout, extract_for) if extract_for else ({}, layout.utterances)
    from_sheets = measuring.from_sheets(layout)
    measured, members = layout.timing | slow | from_sheets, layout.members
    has_emobase = PREFIX + "emobase" in utterances.columns.difference(layout.utterances.columns)
    from_audio = has_emobase or any(feature.group == "voice" for feature in slow.keys() - from_sheets.keys())
    for feature in [feature for feature in measured if feature.group == "voice"]:
        measured[feature] = np.where(speaking & present, measured[feature], np.nan)
    properties_of_states = {feature.name: values for feature, values in sorted(measured.items())}
    if (classes := behavior(measured, speaking, members)) is not None:
        properties_of_states["behavior"] = classes

    stays, said = tables.get("members"), _utterances(utterances)
    sequence = floor(said, layout.speech, present.sum(1) > 0, grid.window_ms)
    properties = {
        "team": None if stays is None else next(filter(None, stays["team"]), None),
        "duration_s": layout.duration_ms / 1000,
        "window_s": layout.window_s,
        "windows": grid.count,
        "shows": _shows(utterances, measured, classes is not None),
        "unattributed_s": layout.unattributed_s,
        "presence_given": stays is not None and bool(stays[["start_ms", "end_ms"]].notna().any(axis=None)),
        RATE_PROPERTY: smile.RATE if from_audio else None,
    }
    features = sorted(feature for feature, values in measured.items() if pd.notna(values[present]).any())
    if any("role" in member for member in members):
        features.append(Feature("role", "role", "category"))
    if any(member["leader"] for member in members):
        features.append(Feature("role", "leader"))
    return RecordingGraph(
        layout.name,
        _filled(properties),
        features,
        members,
        _states(members, present, properties_of_states, grid),
        *edges(present, speaking),
        said,
        _ratings(tables.get("ratings"), layout.duration_ms),
        sequence.turns,
        sequence.next_turn,
        sequence.follows,
    )


def _shows(utterances: pd.DataFrame, measured: Measured, has_behaviors: bool) -> list[str]:
    """What the source can show. A pattern that needs anything else is null for this recording, never zero."""
    timed = bool((utterances["end_ms"] > utterances["start_ms"]).any())
    serial = not utterances["shows_overlaps"].all()
    overlapping = measured[Feature("timing", "overlap_s")].max() > _CAPTION_SLOP_S
    shown = {
        "durations": timed,
        "overlaps": timed and (overlapping or not serial),
        "text": utterances["text"].any(),
        "addressees": utterances["addressee"].any(),
        "behaviors": has_behaviors,
    }
    return [name for name, is_shown in shown.items() if is_shown]


def edges(present: np.ndarray, speaking: np.ndarray) -> tuple[list[list[int]], list[list[int]]]:
    """The BROADCAST and IDENTITY edges, between states that are numbered window by window."""
    state = np.cumsum(present).reshape(present.shape) - 1
    t, speaker = np.nonzero(speaking & present)
    row, listener = np.nonzero(present[t] & (np.arange(present.shape[1]) != speaker[:, None]))
    broadcast = np.column_stack([state[t, speaker][row], state[t[row], listener]])
    stays = present[:-1] & present[1:]
    return broadcast.tolist(), np.column_stack([state[:-1][stays], state[1:][stays]]).tolist()


def _states(
    members: list[Properties], present: np.ndarray, measured: dict[str, np.ndarray], grid: Windows
) -> list[Properties]:
    t, slot = np.nonzero(present)
    columns = {
        "member": [members[at]["name"] for at in slot.tolist()],
        "role": [members[at].get("role") for at in slot.tolist()],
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
