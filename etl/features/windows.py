"""Windows: time in whole milliseconds, where window t is [t * window_ms, (t + 1) * window_ms).

With 15 s windows, speech from 14.00 to 15.01 s touches windows 0 and 1. Speech from 15 to 30 s touches window 1 alone,
and a chat message at 30 s, which has no length, falls in window 2:

>>> grid = Windows(window_ms=15_000, count=3)
>>> start, end = np.array([14_000, 15_000, 30_000]), np.array([15_010, 30_000, 30_000])
>>> grid.touched(np.array([0, 1, 2]), start, end, 3).T.astype(int).tolist()
[[1, 1, 0], [0, 1, 0], [0, 0, 1]]
>>> span, t, length_ms = grid.pieces(start, end)
>>> span.tolist(), t.tolist(), length_ms.tolist()
([0, 0, 1, 2], [0, 1, 1, 2], [1000, 10, 15000, 0])
"""

from dataclasses import dataclass

import numpy as np


def last_window(start_ms: np.ndarray, end_ms: np.ndarray, window_ms: int) -> np.ndarray:
    """The last window that each span touches."""
    return np.maximum(start_ms, end_ms - 1) // window_ms


def merged(start_ms: np.ndarray, end_ms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The union of spans, as sorted spans that neither overlap nor touch."""
    if not len(start_ms):
        return start_ms, end_ms
    order = np.argsort(start_ms, kind="stable")
    start = start_ms[order]
    reach = np.maximum.accumulate(end_ms[order])
    opens = np.r_[True, start[1:] > reach[:-1]]
    return start[opens], reach[np.r_[opens[1:], True]]


@dataclass(frozen=True)
class Windows:
    """The windows of one recording."""

    window_ms: int
    count: int

    def pieces(self, start_ms: np.ndarray, end_ms: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Spans cut at window edges: each piece's span, window and length in milliseconds."""
        first = start_ms // self.window_ms  # [span]
        last = np.minimum(last_window(start_ms, end_ms, self.window_ms), self.count - 1)
        counts = np.clip(last - first + 1, 0, None)
        span = np.repeat(np.arange(len(first)), counts)  # [piece]
        rank_in_span = np.arange(len(span)) - np.repeat(np.cumsum(counts) - counts, counts)
        t = first[span] + rank_in_span
        opens = t * self.window_ms
        return span, t, np.minimum(end_ms[span], opens + self.window_ms) - np.maximum(start_ms[span], opens)

    def total(self, t: np.ndarray, slot: np.ndarray, members: int, weights: np.ndarray | None = None) -> np.ndarray:
        """[window, member]: the sum of `weights`, or without them how many there are."""
        return np.bincount(t * members + slot, weights, self.count * members).reshape(self.count, members)

    def mean(
        self, t: np.ndarray, slot: np.ndarray, members: int, values: np.ndarray, weights: np.ndarray | None = None
    ) -> np.ndarray:
        """[window, member]: the mean of `values`, or NaN where there are none."""
        weighted = values if weights is None else values * weights
        with np.errstate(invalid="ignore"):
            return self.total(t, slot, members, weighted) / self.total(t, slot, members, weights)

    def touched(self, slot: np.ndarray, start_ms: np.ndarray, end_ms: np.ndarray, members: int) -> np.ndarray:
        """[window, member]: whether one of the member's spans touches the window."""
        span, t, _ = self.pieces(start_ms, end_ms)
        return self.total(t, slot[span], members) > 0


def without(
    spans: tuple[np.ndarray, np.ndarray], holes: tuple[np.ndarray, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """What is left of merged spans outside merged holes.

    >>> [side.tolist() for side in without((np.array([0]), np.array([9])), (np.array([2, 7]), np.array([4, 12])))]
    [[0, 4], [2, 7]]
    """
    edges = np.unique(np.concatenate([*spans, *holes]))
    is_left = _covers(spans, edges[:-1]) & ~_covers(holes, edges[:-1])
    return merged(edges[:-1][is_left], edges[1:][is_left])


def _covers(spans: tuple[np.ndarray, np.ndarray], times_ms: np.ndarray) -> np.ndarray:
    start, end = spans
    return np.searchsorted(start, times_ms, "right") > np.searchsorted(end, times_ms, "right")
