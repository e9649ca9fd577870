import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from teamdb.learn.validation.metrics import macro_f1, rmse


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=1))
def test_macro_f1_equals_scikit_learns_over_the_classes_that_occur(pairs):
    truth, predicted = np.array(pairs).T
    classes = np.unique(truth)
    expected = f1_score(truth, predicted, labels=classes, average="macro", zero_division=0)
    assert macro_f1(truth, predicted) == pytest.approx(expected)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2), st.integers(1, 3)), min_size=1))
def test_a_segment_that_is_drawn_twice_counts_twice(cases):
    truth, predicted, counts = np.array(cases).T
    for metric in (macro_f1, rmse):
        assert metric(truth, predicted, counts) == pytest.approx(metric(truth.repeat(counts), predicted.repeat(counts)))
