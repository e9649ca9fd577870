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
    tiles = _tiles(_covering(observed, ratings, window_s), segment_windows)
    with_full_tile = {rating for tile in tiles if tile.windows == segment_windows for rating in tile.ratings}
    # A short segment would give a short recording away, so a duration is learned from full ones alone.
    may_score_short = not (target and target.built_in)
    cut = []
    for tile in tiles:
        tile_ratings = [ratings[position] for position in tile.ratings]
        if not tile_ratings:
            cut.append(Segment(recording, tile.t, tile.windows))
            continue
        outcome = target.consensus([rating.value for rating in tile_ratings]) if target else None
        is_full = tile.windows == segment_windows
        is_all_that_a_rating_has = not with_full_tile.issuperset(tile.ratings)
        scored = outcome is not None and (is_full or (may_score_short and is_all_that_a_rating_has))
        whole = all(rating.whole for rating in tile_ratings)
        cut.append(Segment(recording, tile.t, tile.windows, outcome, scored, whole))
    return cut


@dataclass
class _Tile:
    """Consecutive windows, and the positions of the ratings that cover them."""

    t: int
    windows: int
    ratings: list[int]


def _covering(observed: Iterable[int], ratings: Sequence[Rating], window_s: float) -> dict[int, list[int]]:
    """For each observed window in order, the positions of the ratings that cover it."""
    covering: dict[int, list[int]] = {t: [] for t in sorted(observed)}
    for position, rating in enumerate(ratings):
        rated_windows = covering if rating.whole else _midpoints(rating, window_s)
        for t in rated_windows:
            if t in covering:
                covering[t].append(position)
    return covering


def _tiles(covering: dict[int, list[int]], segment_windows: int) -> list[_Tile]:
    """A tile ends where it is full, at a gap, and where any rating begins or ends. So raters cut each other's spans."""
    tiles: list[_Tile] = []
    for t, ratings in covering.items():
        last = tiles[-1] if tiles else None
        if last and last.windows < segment_windows and last.t + last.windows == t and last.ratings == ratings:
            last.windows += 1
        else:
            tiles.append(_Tile(t, 1, ratings))
    return tiles


def _midpoints(rating: Rating, window_s: float) -> range:
    """The windows whose midpoint lies in [start, end)."""
    return range(_first_centered_from(rating.start_s, window_s), _first_centered_from(rating.end_s, window_s))


def _first_centered_from(time_s: float, window_s: float) -> int:
    window_ms = round(window_s * 1000)
    return math.ceil((round(time_s * 1000) - window_ms / 2) / window_ms)
