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

_FIRST = ("study", "recording", "target", "model", "name", "member", "role", "t", "start_s", "end_s")


def tables(
    db: Database, study: str | None = None, *, recording: str | None = None, action: str | None = None
) -> dict[str, pd.DataFrame]:
    """By name: recordings, members, states, edges, utterances, turns, ratings, predictions, suggestions and tna.

    Empty tables are left out. `tna` has the actor, time and action that R's tna package reads: each recording is an
    actor, and its actions are its turns' roles (or members), or the utterance column that `action` names.
    """
    name = find_study(db, study, recording=recording).name
    return read_steadily(db, name, partial(read_tables, db, recording=recording, action=action), recording=recording)


def read_tables(db: Database, study: Study, *, recording: str | None, action: str | None) -> dict[str, pd.DataFrame]:
    """One attempt at `tables`, for `read_steadily`."""
    find_study(db, study.name, recording=recording)  # The recording may have been removed since the last attempt.
    refuse_mixed_voice(db, study)
    rows: dict[str, list[Row]] = defaultdict(list)
    for described in recordings(db, study.name, None if recording is None else [recording]):
        for name, some in db.read("export/nodes", study=study.name, recording=described.name)[0].items():
            rows[name] += some
    frames = {name: _frame(some) for name, some in rows.items() if some}
    frames["tna"] = _tna(frames, action)
    return {name: frame.assign(simulated=True) for name, frame in frames.items()} if study.simulated else frames


def _frame(rows: list[Row]) -> pd.DataFrame:
    frame = pd.DataFrame(rows).drop(columns="teamdb_key", errors="ignore")
    if "source_t" in frame:
        return frame[["recording", "type", "source", "source_t", "target", "target_t"]]
    return frame[[*(name for name in _FIRST if name in frame), *sorted(frame.columns.difference(_FIRST))]]


def _tna(frames: dict[str, pd.DataFrame], action: str | None) -> pd.DataFrame:
    events = frames["utterances" if action else "turns"]
    if action and action not in events:
        raise TeamdbError(f"No utterance has the column {action}. {nearest(action, events.columns)}")
    actions = events[action] if action else events["role"].fillna(events["member"])
    table = pd.DataFrame({"actor": events["recording"], "time": events["start_s"], "action": actions}).dropna()
    return table.assign(order=table.groupby("actor").cumcount() + 1, member=events["member"])
