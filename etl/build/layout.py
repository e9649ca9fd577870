"""Who is there and who speaks in each window of one recording. This is the last step that can find a fault."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from teamdb.etl.checks import soundness
from teamdb.etl.features import Measured
from teamdb.etl.features import Spans
from teamdb.etl.features.timing import timing
from teamdb.etl.build.presence import presence
from teamdb.etl.intake.reading import Reading
from teamdb.etl.features.windows import Windows
from teamdb.etl.features.windows import last_window
from teamdb.features import SPEAKING
from teamdb.store.writing.recordings import Properties


@dataclass(frozen=True)
class Layout:
    """`utterances` are those that have a speaker, in order of start."""

    name: str
    tables: dict[str, pd.DataFrame]
    utterances: pd.DataFrame
    unattributed_s: float
    members: list[Properties]
    duration_ms: int
    window_s: float
    grid: Windows
    speech: Spans
    timing: Measured
    present: np.ndarray  # [window, member]

    @property
    def roster(self) -> list[str]:
        return [member["name"] for member in self.members]


def lay_out(name: str, tables: dict[str, pd.DataFrame], window_s: float, reading: Reading) -> Layout | None:
    """None if the recording is past a limit. `reading` then holds the fault."""
    everything = tables["utterances"].sort_values(["start_ms", "end_ms", "member"], kind="stable")
    utterances, file = everything[everything["member"] != ""], everything["file"].iloc[0]
    members = _members(utterances, tables.get("members"))
    roster = [member["name"] for member in members]
    duration_ms, grid = _extent(tables, round(window_s * 1000))
    if not soundness.within_limit(name, file, reading, members=len(roster), utterances=len(utterances)):
        return None

    speech = Spans.of(utterances, roster)
    timed = timing(speech, utterances["text"].tolist(), grid, len(roster))
    present = presence(name, {**tables, "utterances": utterances}, timed[SPEAKING], grid, roster, reading)
    heard = int(((timed[SPEAKING] & present).sum(1) * (present.sum(1) - 1)).sum())
    if not soundness.within_limit(name, file, reading, states=int(present.sum()), edges=heard + int(present.sum())):
        return None

    unattributed = everything[everything["member"] == ""]
    unattributed_s = float((unattributed["end_ms"] - unattributed["start_ms"]).sum()) / 1000
    if len(unattributed):
        reading.notes.append(
            f"{name}: {unattributed_s:g} s of speech is unattributed and left out "
            f"({len(unattributed)} of {len(everything)} utterances have no speaker)."
        )
    return Layout(
        name, tables, utterances, unattributed_s, members, duration_ms, window_s, grid, speech, timed, present
    )


def _extent(tables: dict[str, pd.DataFrame], window_ms: int) -> tuple[int, Windows]:
    """The recording lasts until the latest time in any of its tables."""
    duration_ms, count = 0, 1
    for table in tables.values():
        start = np.nan_to_num(table["start_ms"].to_numpy()).astype(np.int64)
        end = np.maximum(start, np.nan_to_num(table["end_ms"].to_numpy()).astype(np.int64))
        duration_ms = max(duration_ms, int(end.max()))
        count = max(count, int(last_window(start, end, window_ms).max()) + 1)
    return duration_ms, Windows(window_ms, count)


def _members(utterances: pd.DataFrame, stays: pd.DataFrame | None) -> list[Properties]:
    members: dict[str, Properties] = {name: {"name": name, "leader": False} for name in utterances["member"].unique()}
    for row in [] if stays is None else stays.to_dict("records"):
        member = members.setdefault(row["member"], {"name": row["member"], "leader": False})
        member |= {field: row[field] for field in ("role", "person", "leader") if row[field]}
    return [members[name] for name in sorted(members)]
