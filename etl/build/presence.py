"""Which members have a state in which windows."""

import numpy as np
import pandas as pd

from teamdb.etl.features import Spans
from teamdb.etl.intake.reading import Reading
from teamdb.etl.features.windows import Windows
from teamdb.etl.features.windows import merged

LONG_GAP_MS = 120_000


def presence(
    recording: str,
    tables: dict[str, pd.DataFrame],
    speaking: np.ndarray,
    grid: Windows,
    roster: list[str],
    reading: Reading,
) -> np.ndarray:
    """[window, member]: whether the member was in the room and someone was observing."""
    utterances = tables["utterances"]
    speech = Spans.of(utterances, roster)
    present = np.ones_like(speaking)
    if "members" in tables:
        stays = Spans.of(tables["members"].fillna({"start_ms": 0, "end_ms": grid.count * grid.window_ms}), roster)
        listed = np.unique(stays.slot)
        present[:, listed] = grid.touched(stays.slot, stays.start_ms, stays.end_ms, len(roster))[:, listed]
        if (away := ~_within(speech, present, grid)).any():
            reading.fault_rows(
                utterances[away].assign(start=lambda rows: rows["start_ms"] / 1000),
                "{member} speaks at {start:g} s, when the members sheet has them out of the room. "
                "Check joined and left.",
            )
        # An utterance that runs on past a stay shows that the member was still there.
        present |= speaking

    if "spans" not in tables:
        _note_gaps(recording, speech, reading)
        return present
    start, end = (tables["spans"][side].to_numpy(np.int64) for side in ("start_ms", "end_ms"))
    present &= grid.touched(np.zeros_like(start), start, end, 1)
    if outside := int((~_within(speech, present, grid)).sum()):
        reading.notes.append(f"{recording}: {outside} utterances lie outside the observed spans, and have no states.")
    return present


def _within(speech: Spans, present: np.ndarray, grid: Windows) -> np.ndarray:
    """For each utterance, whether it touches a window in which its speaker is present."""
    rows, t, _ = grid.pieces(speech.start_ms, speech.end_ms)
    return np.bincount(rows, present[t, speech.slot[rows]], len(speech.slot)) > 0


def _note_gaps(recording: str, speech: Spans, reading: Reading) -> None:
    start, end = merged(speech.start_ms, speech.end_ms)
    quiet_from = np.r_[0, end[:-1]]
    lengths = start - quiet_from
    if count := int((lengths > LONG_GAP_MS).sum()):
        at = lengths.argmax()
        reading.notes.append(
            f"{recording}: {count} gap{'s' * (count > 1)} of over two minutes, the longest from "
            f"{quiet_from[at] / 1000:g} to {start[at] / 1000:g} s. "
            "That counts as silence unless spans.csv marks it as not observed."
        )
