"""Turning date-times and times of day into time since the recording's start."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd

from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.source import Tables

HOUR_MS = 3_600_000
DAY_MS = 24 * HOUR_MS

# Later than any recording is long (1973, counted from 1970), so such a time is a date.
_DATED_MS = 1e11
# Python's dates end soon after this.
_LAST_DATE_MS = 2e14
# A time of day falls on whichever day puts it at most this long before the first utterance.
_LEAD_MS = 3 * HOUR_MS
_TIMES = ["start_ms", "end_ms"]


def anchor(recording: str, tables: Tables, reading: Reading) -> None:
    """A recording on the wall clock starts at the earliest such time in any of its tables."""
    starts_ms = tables["utterances"]["start_ms"].dropna()
    if starts_ms.empty:
        _refuse_dates(tables, reading)
    elif starts_ms.min() > _DATED_MS:
        _count_from_earliest(recording, tables, starts_ms.min(), reading)
    elif _is_time_of_day(tables, starts_ms, reading):
        # The earliest time of day may be one after midnight.
        _count_from_earliest(recording, tables, starts_ms.iloc[0], reading)
    else:
        _refuse_dates(tables, reading)


def _refuse_dates(tables: Tables, reading: Reading) -> None:
    """Where the transcript counts from its start, nothing says when a sheet's date is."""
    for kind in tables.keys() - {"utterances"}:
        table = tables[kind]
        has_date = np.fmax(table["start_ms"].to_numpy(), table["end_ms"].to_numpy()) > _DATED_MS
        if has_date.any():
            cause = "this has a date, but the transcript's times count from its start."
            reading.fault_rows(table[has_date][:1], cause)
            tables[kind] = table[~has_date]


def _count_from_earliest(recording: str, tables: Tables, first_utterance_ms: float, reading: Reading) -> None:
    on_wall = {
        kind: _on_wall(table, first_utterance_ms, is_transcript=kind == "utterances") for kind, table in tables.items()
    }
    origin_ms = min(np.nanmin(times_ms, initial=np.inf) for times_ms in on_wall.values())
    for kind, times_ms in on_wall.items():
        table = tables[kind].copy()
        table[_TIMES] = np.where(np.isnan(times_ms), table[_TIMES], times_ms - origin_ms)
        tables[kind] = table
    if origin_ms < _LAST_DATE_MS:
        origin = datetime.fromtimestamp(origin_ms / 1000, UTC)
        reading.notes.append(f"{recording}: time counts from {origin:%H:%M:%S}, the earliest clock time given.")


def _is_time_of_day(tables: Tables, starts_ms: pd.Series, reading: Reading) -> bool:
    """H:M:S is a time of day if the first utterance is an hour or more in, and no sheet counts from the start."""
    utterances = tables["utterances"]
    if not utterances["clock"].all():
        return False
    if reading.settings.clock:
        return reading.settings.clock == "wall"
    if starts_ms.iloc[0] < HOUR_MS:
        return False
    if starts_ms.min() < HOUR_MS:
        # Either the talk runs past midnight, or its rows are out of order.
        return bool(starts_ms.max() >= DAY_MS - HOUR_MS)
    if any(map(_counts_from_start, tables.values())):
        reading.fault_rows(
            utterances[:1],
            "the transcript begins an hour or more in, so its times could be times of day, "
            "but a sheet counts from the recording's start.\n"
            'Add clock = "elapsed" or clock = "wall" to study.toml.',
        )
        return False
    return True


def _counts_from_start(table: pd.DataFrame) -> bool:
    timed = table[table["start_ms"].notna()]
    return bool((~timed["clock"] | (timed["start_ms"] < HOUR_MS)).any())


def _on_wall(table: pd.DataFrame, first_utterance_ms: float, *, is_transcript: bool) -> np.ndarray:
    """[row, 2]: the table's starts and ends on the wall clock, with NaN for those that count from the start."""
    times_ms = table[_TIMES].to_numpy(dtype=float)
    is_of_day = table["clock"].to_numpy()[:, None]
    if first_utterance_ms < _DATED_MS:
        # The transcript gives no day, so a sheet's date is of no use.
        has_date = times_ms > _DATED_MS
        times_ms = np.where(has_date, times_ms % DAY_MS, times_ms)
        is_of_day = is_of_day | has_date
    since_first_ms = (times_ms - first_utterance_ms + _LEAD_MS) % DAY_MS - _LEAD_MS
    if not is_transcript:
        # A sheet's 0:05:00 is five minutes in, unless the talk begins nearer than that to five past midnight.
        is_of_day = is_of_day & (np.abs(since_first_ms) < times_ms)
    of_day_ms = np.where(is_of_day, first_utterance_ms + since_first_ms, np.nan)
    return np.where(times_ms > _DATED_MS, times_ms, of_day_ms)
