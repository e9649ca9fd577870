"""Cutting a recording into the segments that are rated, learned from and predicted.

With 15 s windows, segments of 4 windows, and one rating for 0 to 150 s of a recording of 12 windows:

>>> from teamdb.targets import Target
>>> cut = segments("case", range(12), [Rating(5, 0, 150)], Target("quality", scale=(1, 7)), 15, 4)
>>> [(s.t, s.windows, s.outcome, s.scored) for s in cut]
[(0, 4, 5, True), (4, 4, 5, True), (8, 2, 5, False), (10, 2, None, False)]
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from teamdb.targets import Outcome, Target


@dataclass(frozen=True)
class Rating:
    """One rater's value for a span, or for the whole recording."""

    value: Outcome
    start_s: float
    end_s: float
    whole: bool = False


@dataclass(frozen=True)
class Segment:
    """`windows` consecutive windows from window `t`. Only `scored` segments are learned from and counted."""

    recording: str
    t: int
    windows: int
    outcome: Outcome | None = None
    scored: bool = False
    whole: bool = False


def segments(
    recording: str,
    observed: Iterable[int],
    ratings: Sequence[Rating],
    target: Target | None,
    window_s: float,
    segment_windows: int,
) -> list[Segment]:
    """Tile the `observed` windows. No segment crosses unobserved time or the edge of a rated span."""
    covering: dict[int, list[int]] = {t: [] for t in sorted(observed)}
    for index, rating in enumerate(ratings):
        for t in list(covering) if rating.whole else _midpoints(rating, window_s):
            if t in covering:
                covering[t].append(index)

    # A span is all the windows that the same ratings cover, so raters whose spans differ cut each other's.
    tiles: list[tuple[tuple[int, ...], int, int]] = []
    for (span, _), run in groupby(enumerate(covering), key=lambda at: (tuple(covering[at[1]]), at[1] - at[0])):
        windows = [t for _, t in run]
        tiles += [(span, t, min(segment_windows, windows[-1] + 1 - t)) for t in windows[::segment_windows]]

    has_full = {index for span, _, length in tiles if length == segment_windows for index in span}
    cut = []
    for span, t, length in tiles:
        outcome = target.consensus([ratings[index].value for index in span]) if span and target else None
        # A short segment would give a short recording away, so a duration is learned from full ones alone.
        is_all_there_is = not has_full.issuperset(span) and not (target and target.built_in)
        scored = outcome is not None and (length == segment_windows or is_all_there_is)
        cut.append(Segment(recording, t, length, outcome, scored, bool(span) and all(ratings[i].whole for i in span)))
    return cut


def _midpoints(rating: Rating, window_s: float) -> range:
    """The windows whose midpoint lies in [start, end)."""
    window_ms = round(window_s * 1000)
    first, stop = (math.ceil((round(s * 1000) - window_ms / 2) / window_ms) for s in (rating.start_s, rating.end_s))
    return range(first, stop)
