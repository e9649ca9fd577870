from hypothesis import given
from hypothesis import strategies as st

from teamdb.segments import Rating, segments
from teamdb.targets import Target

QUALITY = Target("quality", scale=(1, 7))


def cut(observed, ratings, length=4):
    return [(s.t, s.windows, s.outcome, s.scored) for s in segments("r", observed, ratings, QUALITY, 15, length)]


def test_a_window_belongs_to_the_span_that_holds_its_midpoint():
    assert cut(range(4), [Rating(2, 0, 22.5), Rating(6, 22.5, 60)]) == [(0, 1, 2, True), (1, 3, 6, True)]
    assert cut(range(4), [Rating(2, 0, 22.6), Rating(6, 22.6, 60)]) == [(0, 2, 2, True), (2, 2, 6, True)]


def test_a_whole_rating_is_inherited_and_its_tail_is_not_scored():
    assert cut(range(9), [Rating(3, 0, 121, whole=True)]) == [(0, 4, 3, True), (4, 4, 3, True), (8, 1, 3, False)]


def test_no_segment_crosses_unobserved_time():
    assert cut([0, 1, 5, 6, 7, 8], [Rating(3, 0, 135)]) == [(0, 2, 3, False), (5, 4, 3, True)]


def test_the_mean_is_rounded_once_and_half_up():
    assert QUALITY.consensus([2, 3]) == 3
    assert QUALITY.consensus([2.4, 2.4, 2.8]) == 3
    assert QUALITY.consensus([13 / 3, 14 / 3]) == 5
    assert QUALITY.consensus([2.5, 2.5, 2.2]) == 2


@given(
    st.sets(st.integers(0, 60)),
    st.lists(st.tuples(st.integers(1, 7), st.integers(0, 900), st.integers(1, 400)), max_size=4),
    st.integers(1, 9),
)
def test_segments_tile_exactly_the_observed_windows(observed, spans, length):
    ratings = [Rating(value, start, start + duration) for value, start, duration in spans]
    found = segments("r", observed, ratings, QUALITY, 15, length)
    assert [t for s in found for t in range(s.t, s.t + s.windows)] == sorted(observed)
    for segment in found:
        assert 1 <= segment.windows <= length
        for t in range(segment.t, segment.t + segment.windows):
            values = [r.value for r in ratings if r.start_s <= 15 * t + 7.5 < r.end_s]
            assert segment.outcome == (QUALITY.consensus(values) if values else None)
