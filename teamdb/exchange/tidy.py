"""A study as tidy tables."""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from teamdb.errors import TeamdbError, nearest
from teamdb.store.reading.catalog import Study, find_study
from teamdb.store.reading.steady import read_steadily
from teamdb.store.reading.timelines import recordings
from teamdb.store.reading.voice_rates import refuse_mixed_voice

if TYPE_CHECKING:
    from teamdb.store.database import Database, Row

_LEADING_COLUMNS = ("study", "recording", "target", "model", "name", "member", "role", "t", "start_s", "end_s")


def tables(
    db: Database, study: str | None = None, *, recording: str | None = None, action: str | None = None
) -> dict[str, pd.DataFrame]:
    """Read a study, or one recording, as tidy tables.

    Args:
        db: The connection.
        study: The study, where the recording leaves that open.
        recording: Only this recording.
        action: The utterance column that gives `tna` its actions. Default: each turn's role, or else its member.
    Returns:
        By name: recordings, members, states, edges, utterances, turns, ratings, predictions, suggestions and tna.
        Empty tables are left out. `tna` has the actor (the recording), time and action that R's tna package reads.
    """
    name = find_study(db, study, recording=recording).name
    return read_steadily(db, name, partial(read_tables, db, recording=recording, action=action), recording=recording)


def read_tables(db: Database, study: Study, *, recording: str | None, action: str | None) -> dict[str, pd.DataFrame]:
    """One attempt at `tables`, for `read_steadily`."""
    find_study(db, study.name, recording=recording)  # The recording may have been removed since the last attempt.
    refuse_mixed_voice(db, study)
    rows_by_table: dict[str, list[Row]] = defaultdict(list)
    for described in recordings(db, study.name, None if recording is None else [recording]):
        (of_recording,) = db.read("export/nodes", study=study.name, recording=described.name)
        for name, rows in of_recording.items():
            rows_by_table[name] += rows
    frames = {name: _frame(rows) for name, rows in rows_by_table.items() if rows}
    frames["tna"] = _tna(frames, action)
    return {name: frame.assign(simulated=True) for name, frame in frames.items()} if study.simulated else frames


def _frame(rows: list[Row]) -> pd.DataFrame:
    frame = pd.DataFrame(rows).drop(columns="teamdb_key", errors="ignore")
    if "source_t" in frame:
        return frame[["recording", "type", "source", "source_t", "target", "target_t"]]
    leading = [name for name in _LEADING_COLUMNS if name in frame]
    return frame[leading + sorted(frame.columns.difference(leading))]


def _tna(frames: dict[str, pd.DataFrame], action: str | None) -> pd.DataFrame:
    events = frames["utterances" if action else "turns"]
    if action and action not in events:
        raise TeamdbError(f"No utterance has the column {action}. {nearest(action, events.columns)}")
    actions = events[action] if action else events["role"].fillna(events["member"])
    table = pd.DataFrame({"actor": events["recording"], "time": events["start_s"], "action": actions}).dropna()
    return table.assign(order=table.groupby("actor").cumcount() + 1, member=events["member"])
