import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from teamdb.learn.scores import macro_f1, permutation_p


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=1))
def test_macro_f1_equals_scikit_learns_over_the_classes_that_occur(pairs):
    truth, predicted = np.array(pairs).T
    classes = np.unique(truth)
    expected = f1_score(truth, predicted, labels=classes, average="macro", zero_division=0)
    assert macro_f1(truth, predicted, classes) == pytest.approx(expected)


def p_value(truth, predicted, teams, recordings):
    return permutation_p(lambda moved: macro_f1(moved, predicted, np.unique(truth)), truth, teams, recordings, 499)


def test_skill_is_found_between_teams_and_within_them():
    teams, recordings = np.repeat(np.arange(12), 8), np.repeat(np.arange(48), 2)
    assert p_value(teams % 3, teams % 3, teams, teams) < 0.01
    assert p_value(recordings % 4, recordings % 4, teams, recordings) < 0.01


def test_many_segments_of_few_teams_are_not_skill():
    teams = np.repeat(np.arange(4), 100)
    assert p_value(teams % 2, teams % 2, teams, teams) > 0.1


def test_unrelated_predictions_that_cluster_by_team_seldom_pass():
    random, passed = np.random.default_rng(0), 0
    for _ in range(200):
        recordings = np.repeat(np.arange(24), random.integers(2, 7, 24))
        teams = np.sort(random.integers(0, 10, 24))[recordings]
        truth, predicted = (
            np.digitize(random.normal(size=10)[teams] + random.normal(0, 0.4, len(teams)), [-0.5, 0.5]) for _ in "ab"
        )
        passed += p_value(truth, predicted, teams, recordings) <= 0.05
    assert passed <= 16
