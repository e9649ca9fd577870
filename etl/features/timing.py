"""Who spoke when. No value depends on anything after its window's end. docs/graph.md defines each feature."""

import numpy as np

from teamdb.etl.features import Measured, Spans
from teamdb.etl.features.material import Material
from teamdb.etl.features.windows import Windows, last_window
from teamdb.features import Feature

BRIEF_MS = 1000

# The starts and the ends of sorted spans that do not touch.
_Stretches = tuple[np.ndarray, np.ndarray]


def measure(material: Material) -> Measured:
    return timing(material.speech, material.grid, material.member_count)


def timing(speech: Spans, grid: Windows, members: int) -> Measured:
    """`speech` is in order of start."""
    by_member = [speech.of_slot(slot).merged() for slot in range(members)]
    by_others = [speech.without_slot(slot).merged() for slot in range(members)]
    speech_ms, longest_ms = _lengths_ms(by_member, grid)  # [window, member]
    overlap_ms = _overlap_ms(by_member, by_others, speech.merged(), grid)  # [window, member]

    # All of these are [utterance].
    began = speech.start_ms // grid.window_ms
    ended = last_window(speech.start_ms, speech.end_ms, grid.window_ms)
    length_ms = speech.end_ms - speech.start_ms
    since_others_ms = _since_others_ms(speech, by_others)
    opens_turn = np.r_[True, speech.slot[1:] != speech.slot[:-1]]

    def count(windows: np.ndarray, counted: np.ndarray) -> np.ndarray:
        return grid.total(windows[counted], speech.slot[counted], members)

    values = {
        "speaking": grid.touched(speech.slot, speech.start_ms, speech.end_ms, members),
        "speech_s": speech_ms / 1000,
        "longest_s": longest_ms / 1000,
        "overlap_s": overlap_ms / 1000,
        "utterances": grid.total(began, speech.slot, members),
        "turns": count(began, opens_turn),
        "overlapping_starts": count(began, since_others_ms < 0),
        "quick_replies": count(began, (since_others_ms >= 0) & (since_others_ms <= BRIEF_MS)),
        "short_utterances": count(ended, (length_ms > 0) & (length_ms <= BRIEF_MS)),
    }
    return {Feature("timing", name): value for name, value in values.items()}


def _lengths_ms(by_member: list[_Stretches], grid: Windows) -> tuple[np.ndarray, np.ndarray]:
    """[window, member]: the length of all speech, and of its longest unbroken stretch."""
    members = len(by_member)
    starts, ends = zip(*by_member, strict=True)
    slots = np.repeat(np.arange(members), [len(start) for start in starts])  # [stretch]
    stretch, t, length_ms = grid.pieces(np.concatenate(starts), np.concatenate(ends))
    longest_ms = np.zeros((grid.count, members))
    np.maximum.at(longest_ms, (t, slots[stretch]), length_ms)
    return grid.total(t, slots[stretch], members, length_ms), longest_ms


def _overlap_ms(
    by_member: list[_Stretches], by_others: list[_Stretches], by_anyone: _Stretches, grid: Windows
) -> np.ndarray:
    """[window, member]: a member's speech and the others' add up to more than anyone's by as much as they overlap."""
    edges_ms = np.arange(grid.count + 1) * grid.window_ms
    anyone_ms = _until(by_anyone, edges_ms)
    overlaps = [
        np.diff(_until(member, edges_ms) + _until(others, edges_ms) - anyone_ms)
        for member, others in zip(by_member, by_others, strict=True)
    ]
    return np.column_stack(overlaps)


def _since_others_ms(speech: Spans, by_others: list[_Stretches]) -> np.ndarray:
    """[utterance]: how long after the others' latest speech it starts. Negative if they still speak."""
    since_ms = np.zeros(len(speech.slot))
    for slot, (others_start_ms, others_end_ms) in enumerate(by_others):
        is_theirs = speech.slot == slot
        start_ms = speech.start_ms[is_theirs]
        latest = np.searchsorted(others_start_ms, start_ms, side="left") - 1
        # Where nobody else has spoken yet, `latest` is -1.
        since_ms[is_theirs] = start_ms - np.r_[others_end_ms, -np.inf][latest]
    return since_ms


def _until(stretches: _Stretches, edges_ms: np.ndarray) -> np.ndarray:
    """How many milliseconds of the stretches lie before each edge."""
    start, end = stretches
    begun = np.searchsorted(start, edges_ms)
    return np.r_[0, np.cumsum(end - start)][begun] - np.maximum(np.r_[0, end][begun] - edges_ms, 0)
