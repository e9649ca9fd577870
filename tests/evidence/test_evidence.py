import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import LinearRegression

from teamdb.evidence.association import associations
from teamdb.evidence.design import Design
from teamdb.evidence.regression import regress
from teamdb.evidence.shuffling import shufflings
from teamdb.evidence.skill import gain
from teamdb.learn.experiment import set_up
from teamdb.learn.validation import skill

rate = runpy.run_path(Path(__file__).parents[2] / "benchmarks/skill.py")["rate"]
team_sizes = st.lists(st.integers(1, 5), min_size=6, max_size=10)


def teams_of(sizes):
    return np.repeat(np.arange(len(sizes)), sizes)


@given(team_sizes, st.booleans())
def test_a_shuffling_moves_whole_teams_and_neither_copies_nor_drops_a_label(sizes, in_sequence):
    teams = teams_of(sizes)
    for donors in shufflings(teams, 5, in_sequence=in_sequence):
        assert sorted(donors) == list(range(len(teams)))
        assert len(set(zip(teams, teams[donors], strict=True))) == len(sizes)


@given(team_sizes, st.integers(0, 99))
def test_leaving_a_team_out_equals_fitting_again_without_it(sizes, seed):
    design = Design(teams_of(sizes))
    outcome, predictor, control = np.random.default_rng(seed).normal(size=(3, len(design.teams), 1))
    fitted = regress(outcome, predictor, np.column_stack([np.ones(len(control)), control]), design)
    for team, slope in enumerate(fitted.slopes_without):
        kept = design.teams != team
        again = LinearRegression().fit(np.hstack([predictor, control])[kept], outcome[kept, 0], design.weights[kept])
        assert slope == pytest.approx(again.coef_[0], abs=1e-6)


@given(team_sizes, st.integers(0, 99))
def test_an_interval_leaves_out_zero_exactly_where_p_is_under_5_percent(sizes, seed):
    random, teams = np.random.default_rng(seed), teams_of(sizes)
    rating = random.normal(size=len(teams))
    measures = rating[:, None] * np.linspace(0, 2, 8) + random.normal(size=(len(teams), 8))
    table = associations(measures, rating[None], Design(teams, {"length": random.uniform(5, 50, len(teams))}))
    assert ((table["low"] > 0) | (table["high"] < 0)).tolist() == (table["p_value"] < 0.05).tolist()


def test_two_equal_classes_of_teams_give_students_t_and_cohens_d():
    inside, outside = np.array([3.0, 5, 4, 8, 6]), np.array([1.0, 2, 4, 3, 2])
    (row,) = associations(np.r_[inside, outside][:, None], np.arange(10)[None] < 5, Design(np.arange(10))).itertuples()
    assert (row.mean, row.rest_mean) == pytest.approx((5.2, 2.4))
    assert row.p_value == pytest.approx(stats.ttest_ind(inside, outside).pvalue)
    assert row.d == pytest.approx(2.8 / np.sqrt((inside.var(ddof=1) + outside.var(ddof=1)) / 2), rel=0.07)


def test_the_interval_covers_a_real_effect_that_a_confound_would_inflate():
    random, teams, covered = np.random.default_rng(1), np.repeat(np.arange(20), 3), 0
    for _ in range(100):
        minutes, (rating, noise) = random.uniform(5, 60, 60), random.normal(size=(2, 20))[:, teams]
        high = rating + minutes / 20 > 1.6
        measure = 1.5 * high + minutes / 10 + noise
        (row,) = associations(measure[:, None], high[None], Design(teams, {"length": minutes})).itertuples()
        sd = (row.mean - row.rest_mean) / row.d
        covered += row.low * sd < 1.5 < row.high * sd
    assert covered >= 90


@pytest.mark.parametrize("shape", [np.sqrt, np.square, lambda minutes: minutes > 20, lambda minutes: minutes // 25])
def test_a_model_that_sees_only_length_adds_nothing_whatever_the_curve(shape):
    random = np.random.default_rng(0)
    minutes = random.uniform(2, 60, 40)
    outcome = (shape(minutes) + 0.2 * shape(minutes).std() * random.normal(size=40))[:, None]
    design, predicted = Design(np.arange(40), {"length": minutes}), shape(minutes)[:, None] * 1.0
    assert gain(outcome, predicted, design.without_controls()).p_value < 0.001
    assert gain(outcome, predicted, design).p_value > 0.05


def test_skill_is_found_between_teams_and_within_them_but_not_in_many_segments_of_four():
    teams, recordings = np.repeat(np.arange(12), 8), np.repeat(np.arange(48), 2)
    for classes in (teams % 3, recordings % 3):
        assert gain(np.eye(3)[classes], np.eye(3)[classes], Design(teams)).p_value < 0.01
    few = np.repeat(np.arange(4), 100)
    assert gain(np.eye(2)[few % 2], np.eye(2)[few % 2], Design(few)).p_value > 0.05


@pytest.mark.parametrize(
    ("test", "design", "kind", "scenario"),
    [
        ("skill", "15 x 1", "numbers", "by length"),
        ("skill", "7 x 1, 1 x 15", "ratings", "by size"),
        ("one measure", "6 x 1, 2 x 8", "classes", "by length"),
        ("30 measures", "7 x 1, 1 x 15", "ratings", "unequal"),
    ],
)
def test_at_most_7_percent_of_studies_with_no_effect_pass(test, design, kind, scenario):
    assert rate(test, design, kind, scenario, studies=150) <= 0.07
    assert rate(test, "30 x 2", kind, "r = 0.8", studies=10) >= 0.9


def test_predictions_that_do_not_beat_guessing_have_no_skill(db, ami):
    (task,) = set_up(db, "duration_min", study=ami).tasks
    minutes = task.truth[:, None]
    others_mean = np.array([minutes[np.array(task.teams) != team].mean(0) for team in task.teams])
    for predicted in (np.full_like(minutes, minutes.mean()), others_mean, minutes + 30):
        (verdict,) = skill.verdicts([skill.test(task, predicted)])
        assert (verdict.skill, verdict.reason.startswith("does no better than guessing")) == (False, True)
    assert skill.verdicts([skill.test(task, minutes)])[0].skill
    assert not skill.verdicts([skill.test(replace(task, controls={"length": minutes[:, 0]}), minutes)])[0].skill
