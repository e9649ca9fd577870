"""Who is there and who speaks in each window of one recording. This is the last step that can find a fault."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from teamdb.etl.build.presence import presence
from teamdb.etl.checks import soundness
from teamdb.etl.features import Spans
from teamdb.etl.features.material import Material
from teamdb.etl.features.windows import Windows, last_window
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.source import Tables
from teamdb.store.graph import Properties


@dataclass(frozen=True)
class Layout:
    """A recording that is within the limits, and ready to be measured and built."""

    material: Material
    members: list[Properties]
    speaking: np.ndarray  # [window, member]
    present: np.ndarray  # [window, member]
    duration_ms: int
    window_s: float
    unattributed_s: float


def lay_out(name: str, tables: Tables, window_s: float, reading: Reading) -> Layout | None:
    """None if the recording is past a limit. `reading` then holds the fault."""
    everything = tables["utterances"].sort_values(["start_ms", "end_ms", "member"], kind="stable")
    file = everything["file"].iloc[0]
    utterances = everything[everything["member"] != ""]
    members = _members(utterances, tables.get("members"))
    roster = [member["name"] for member in members]
    duration_ms, grid = _extent(tables, round(window_s * 1000))
    if not soundness.within_limit(name, file, reading, members=len(roster), utterances=len(utterances)):
        return None

    speech = Spans.of(utterances, roster)
    material = Material(name, tables, utterances, speech, grid, roster)
    speaking = grid.touched(speech.slot, speech.start_ms, speech.end_ms, len(roster))
    present = presence(material, speaking, reading)
    states = int(present.sum())
    broadcasts = int(((speaking & present).sum(1) * (present.sum(1) - 1)).sum())
    # Each state has at most one IDENTITY edge.
    if not soundness.within_limit(name, file, reading, states=states, edges=broadcasts + states):
        return None

    unattributed = everything[everything["member"] == ""]
    unattributed_s = float((unattributed["end_ms"] - unattributed["start_ms"]).sum()) / 1000
    if len(unattributed):
        reading.notes.append(
            f"{name}: {unattributed_s:g} s of speech is unattributed and left out "
            f"({len(unattributed)} of {len(everything)} utterances have no speaker)."
        )
    return Layout(material, members, speaking, present, duration_ms, window_s, unattributed_s)


def _extent(tables: Tables, window_ms: int) -> tuple[int, Windows]:
    """The recording lasts until the latest time in any of its tables."""
    duration_ms = 0
    windows = 1
    for table in tables.values():
        start = np.nan_to_num(table["start_ms"].to_numpy()).astype(np.int64)
        end = np.maximum(start, np.nan_to_num(table["end_ms"].to_numpy()).astype(np.int64))
        duration_ms = max(duration_ms, int(end.max()))
        windows = max(windows, int(last_window(start, end, window_ms).max()) + 1)
    return duration_ms, Windows(window_ms, windows)


def _members(utterances: pd.DataFrame, stays: pd.DataFrame | None) -> list[Properties]:
    """Those who speak and those who are listed, in order of name."""
    members: dict[str, Properties] = {name: {"name": name, "leader": False} for name in utterances["member"].unique()}
    if stays is not None:
        for stay in stays.to_dict("records"):
            member = members.setdefault(stay["member"], {"name": stay["member"], "leader": False})
            member |= {field: stay[field] for field in ("role", "person", "leader") if stay[field]}
    return [members[name] for name in sorted(members)]
