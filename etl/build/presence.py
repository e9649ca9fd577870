"""Which members have a state in which windows."""

import numpy as np

from teamdb.etl.features import Spans
from teamdb.etl.features.material import Material
from teamdb.etl.features.windows import Windows
from teamdb.etl.intake.reading import Reading

LONG_GAP_MS = 120_000


def presence(material: Material, speaking: np.ndarray, reading: Reading) -> np.ndarray:
    """[window, member], as `speaking` is: whether the member was in the room and someone was observing."""
    present = _in_the_room(material, speaking, reading) if "members" in material.tables else np.ones_like(speaking)
    if "spans" not in material.tables:
        _note_gaps(material.recording, material.speech, reading)
        return present
    start_ms = material.tables["spans"]["start_ms"].to_numpy(np.int64)
    end_ms = material.tables["spans"]["end_ms"].to_numpy(np.int64)
    present &= material.grid.touched(np.zeros_like(start_ms), start_ms, end_ms, 1)
    outside = int((~_within(material.speech, present, material.grid)).sum())
    if outside:
        reading.notes.append(
            f"{material.recording}: {outside} utterances lie outside the observed spans, and have no states."
        )
    return present


def _in_the_room(material: Material, speaking: np.ndarray, reading: Reading) -> np.ndarray:
    """[window, member]. Someone whom the members sheet does not list is there throughout."""
    grid = material.grid
    throughout = {"start_ms": 0, "end_ms": grid.count * grid.window_ms}
    stays = Spans.of(material.tables["members"].fillna(throughout), material.roster)
    listed = np.unique(stays.slot)
    present = np.ones_like(speaking)
    present[:, listed] = grid.touched(stays.slot, stays.start_ms, stays.end_ms, material.member_count)[:, listed]
    is_away = ~_within(material.speech, present, grid)  # [utterance]
    if is_away.any():
        reading.fault_rows(
            material.utterances[is_away].assign(start=lambda rows: rows["start_ms"] / 1000),
            "{member} speaks at {start:g} s, when the members sheet has them out of the room. Check joined and left.",
        )
    # An utterance that runs on past a stay shows that the member was still there.
    return present | speaking


def _within(speech: Spans, present: np.ndarray, grid: Windows) -> np.ndarray:
    """For each utterance, whether it touches a window in which its speaker is present."""
    utterance, t, _ = grid.pieces(speech.start_ms, speech.end_ms)
    return np.bincount(utterance, present[t, speech.slot[utterance]], len(speech.slot)) > 0


def _note_gaps(recording: str, speech: Spans, reading: Reading) -> None:
    start_ms, end_ms = speech.merged()
    quiet_from_ms = np.r_[0, end_ms[:-1]]
    quiet_ms = start_ms - quiet_from_ms
    count = int((quiet_ms > LONG_GAP_MS).sum())
    if not count:
        return
    longest = quiet_ms.argmax()
    gaps = "1 gap" if count == 1 else f"{count} gaps"
    reading.notes.append(
        f"{recording}: {gaps} of over two minutes, the longest from "
        f"{quiet_from_ms[longest] / 1000:g} to {start_ms[longest] / 1000:g} s. "
        "That counts as silence unless spans.csv marks it as not observed."
    )
