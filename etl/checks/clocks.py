"""Turning date-times and times of day into time since the recording's start."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd

from teamdb.etl.intake.reading import Reading

HOUR_MS = 3_600_000
DAY_MS = 24 * HOUR_MS

# Later than any recording is long (1973, counted from 1970), so such a time is a date.
_DATED_MS = 1e11
_TIMES = ["start_ms", "end_ms"]


def anchor(recording: str, tables: dict[str, pd.DataFrame], reading: Reading) -> None:
    """A recording on the wall clock starts at the earliest such time in any of its tables."""
    utterances = tables["utterances"]
    first_ms = utterances["start_ms"].min()
    dated = first_ms > _DATED_MS
    if not dated and not _is_time_of_day(tables, reading):
        for kind in tables.keys() - {"utterances"}:
            rows = tables[kind]
            if (has_date := np.fmax(rows["start_ms"].to_numpy(), rows["end_ms"].to_numpy()) > _DATED_MS).any():
                found = rows[has_date]
                reading.fault_rows(found[:1], "this has a date, but the transcript's times count from its start.")
                tables[kind] = rows.drop(found.index)
        return

    if not dated:
        first_ms = utterances["start_ms"].dropna().iloc[0]
    on_wall = {kind: _on_wall(table, first_ms, kind == "utterances") for kind, table in tables.items()}
    origin_ms = min(np.nanmin(times, initial=np.inf) for times in on_wall.values())
    for kind, times in on_wall.items():
        tables[kind] = tables[kind].copy()
        tables[kind][_TIMES] = np.where(np.isnan(times), tables[kind][_TIMES], times - origin_ms)
    if origin_ms < 2e14:
        origin = datetime.fromtimestamp(origin_ms / 1000, UTC)
        reading.notes.append(f"{recording}: time counts from {origin:%H:%M:%S}, the earliest clock time given.")


def _is_time_of_day(tables: dict[str, pd.DataFrame], reading: Reading) -> bool:
    """H:M:S is a time of day if the first utterance is an hour or more in, and no sheet counts from the start."""
    utterances = tables["utterances"]
    if reading.settings.clock or not utterances["clock"].all():
        return reading.settings.clock == "wall" and bool(utterances["clock"].all())
    starts = utterances["start_ms"].dropna()
    if starts.empty or starts.iloc[0] < HOUR_MS or (starts.min() < HOUR_MS and starts.max() < DAY_MS - HOUR_MS):
        return False
    for table in tables.values():
        if (
            table["start_ms"].notna() & (~table["clock"] | (table["start_ms"] < HOUR_MS)) & (starts.min() >= HOUR_MS)
        ).any():
            reading.fault_rows(
                utterances[:1],
                "the transcript begins an hour or more in, so its times could be times of day, "
                "but a sheet counts from the recording's start.\n"
                'Add clock = "elapsed" or clock = "wall" to study.toml.',
            )
            return False
    return True


def _on_wall(table: pd.DataFrame, first_ms: float, is_transcript: bool) -> np.ndarray:
    """The table's times on the wall clock, with NaN for those that count from the start."""
    times = table[_TIMES].to_numpy(dtype=float)
    if first_ms < _DATED_MS:
        times = np.where(times > _DATED_MS, times % DAY_MS, times)
    # A time of day falls on whichever day puts it between 3 hours before the first utterance and 21 hours after it.
    since_first = (times - first_ms + 3 * HOUR_MS) % DAY_MS - 3 * HOUR_MS
    of_day = table["clock"].to_numpy()[:, None] | ((table[_TIMES].to_numpy() > _DATED_MS) & (first_ms < _DATED_MS))
    if not is_transcript:
        of_day = of_day & (np.abs(since_first) < times)
    return np.where(times > _DATED_MS, times, np.where(of_day, first_ms + since_first, np.nan))
