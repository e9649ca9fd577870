"""Who spoke when. No value depends on anything after its window's end. docs/graph.md defines each feature."""

import numpy as np

from teamdb.etl.features import Measured, Spans
from teamdb.etl.features.windows import Windows, last_window, merged
from teamdb.features import Feature

TIMING = (
    *("speaking", "speech_s", "longest_s", "overlap_s", "utterances", "turns"),
    *("overlapping_starts", "quick_replies", "short_utterances", "words"),
)
BRIEF_MS = 1000


def timing(speech: Spans, texts: list[str], grid: Windows, members: int) -> Measured:
    """`speech` is in order of start."""
    slot, start, end = speech.slot, speech.start_ms, speech.end_ms
    began, ended = start // grid.window_ms, last_window(start, end, grid.window_ms)
    stretches = [merged(start[slot == member], end[slot == member]) for member in range(members)]
    owner = np.repeat(np.arange(members), [len(starts) for starts, _ in stretches])
    rows, t, length_ms = grid.pieces(*(np.concatenate(side) for side in zip(*stretches, strict=True)))
    longest_ms = np.zeros((grid.count, members))
    np.maximum.at(longest_ms, (t, owner[rows]), length_ms)

    overlap_ms = np.zeros((grid.count, members))
    since_others_ms = np.zeros(len(slot))
    edges = np.arange(grid.count + 1) * grid.window_ms
    anyone_ms = _until(merged(start, end), edges)
    for member, own in enumerate(stretches):
        mine = slot == member
        others = merged(start[~mine], end[~mine])
        overlap_ms[:, member] = np.diff(_until(own, edges) + _until(others, edges) - anyone_ms)
        latest = np.searchsorted(others[0], start[mine], side="left") - 1
        since_others_ms[mine] = start[mine] - np.r_[others[1], -np.inf][latest]

    def count(windows: np.ndarray, where: np.ndarray) -> np.ndarray:
        return grid.total(windows[where], slot[where], members)

    values = {
        "speaking": grid.touched(slot, start, end, members),
        "speech_s": grid.total(t, owner[rows], members, length_ms) / 1000,
        "longest_s": longest_ms / 1000,
        "overlap_s": overlap_ms / 1000,
        "utterances": grid.total(began, slot, members),
        "turns": count(began, np.r_[True, slot[1:] != slot[:-1]]),
        "overlapping_starts": count(began, since_others_ms < 0),
        "quick_replies": count(began, (since_others_ms >= 0) & (since_others_ms <= BRIEF_MS)),
        "short_utterances": count(ended, (end > start) & (end - start <= BRIEF_MS)),
    }
    measured = {Feature("timing", name): value for name, value in values.items()}
    if any(texts):
        words = np.array([len(text.split()) for text in texts])
        measured[Feature("words", "words")] = grid.total(ended, slot, members, words).astype(int)
    return measured


def _until(spans: tuple[np.ndarray, np.ndarray], edges: np.ndarray) -> np.ndarray:
    """How many milliseconds of sorted, disjoint spans lie before each edge."""
    start, end = spans
    begun = np.searchsorted(start, edges)
    return np.r_[0, np.cumsum(end - start)][begun] - np.maximum(np.r_[0, end][begun] - edges, 0)
