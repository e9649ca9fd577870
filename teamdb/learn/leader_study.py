"""The leader paper's study: does the leader's speech, or the rest of the group's, better predict an outcome?"""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import torch
from scipy import stats
from sklearn.compose import TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from teamdb.errors import TeamdbError
from teamdb.features import Feature
from teamdb.learn.data.graphs import Column, Graphs, Member
from teamdb.learn.engine.devices import choose_device
from teamdb.learn.experiment import rated_recordings
from teamdb.learn.models import Recipe
from teamdb.learn.validation.cross_validation import Task, cross_validate, plan
from teamdb.names import listed
from teamdb.segments import Segment
from teamdb.store.reading.catalog import find_study
from teamdb.store.reading.teams import teams_of
from teamdb.store.reading.timelines import Recording
from teamdb.targets import Target

if TYPE_CHECKING:
    from teamdb.store.database import Database

log = logging.getLogger(__name__)

SIDES = ("leader", "rest")
MIN_UTTERANCES = 10

# Every group gives this many runs of MIN_UTTERANCES, evenly spread, so that no model can tell how much was said.
_RUNS = 6
_RECIPE: dict[str, Any] = {"hidden": 16, "epochs": 20, "batch_size": 128}
_TIMING = ("length_s", "words", "offset_s", "after_another", "inside_another", "question")

# For each recording and side, its utterances' features as [utterances, columns].
Speech = dict[str, dict[str, np.ndarray]]


def leader_vs_rest(
    db: Database,
    target: str | Sequence[str] | None = None,
    *,
    study: str | None = None,
    seeds: int = 10,
    folds: int | None = None,
    teams: str = "team",
    device: str = "auto",
    **recipe: Any,
) -> pd.DataFrame:
    """RMSE of an SVR on mean features and of a BLSTM on utterance sequences, from each side's speech alone.

    One team is left out at a time, and `chance` is the RMSE of predicting the other teams' mean. The two sides'
    errors by team are compared twice, each time with Bonferroni's correction over the targets and models. `p_value` is
    the paper's Kruskal-Wallis test. `p_paired` is Wilcoxon's signed-rank test, which allows for the same teams being
    on both sides.
    """
    found = find_study(db, study, target=target)
    targets, rated = rated_recordings(db, found, listed(target), "rest")
    if classed := [known.name for known in targets if known.classes]:
        raise TeamdbError(
            f"The leader study predicts numbers, and {classed[0]} has classes. Try --target duration_min."
        )
    team, (speech, columns) = teams_of(rated, teams), _speech(db, found.name, rated)
    settings = Recipe("blstm", **_RECIPE | {name: value for name, value in recipe.items() if value is not None})
    rows = []
    for known in targets:
        values = {r.name: [rating.value for rating in r.rated(known)] for r in rated if r.name in speech}
        outcomes = {name: float(np.mean(own)) for name, own in values.items() if own}  # type: ignore[arg-type]
        truth, of_team = np.array(list(outcomes.values())), np.array([team[name] for name in outcomes])
        tested = [np.isin(of_team, fold.held_out) for fold in plan(of_team.tolist(), folds)[:-1]]
        splits = [(np.flatnonzero(~own), np.flatnonzero(own)) for own in tested]
        chance = np.sqrt(sum(np.square(truth[test] - truth[learn].mean()).sum() for learn, test in splits) / len(truth))
        errors: dict[str, dict[str, pd.Series]] = {"svr": {}, "blstm": {}}
        for side in SIDES:
            own = [speech[name][side] for name in outcomes]
            task = Task(Target(known.name), _runs(own, outcomes, columns), np.repeat(of_team, _RUNS).tolist())
            label = f"BLSTM on the {side} for {known.name}"
            (trained,) = cross_validate(
                [task], settings, range(seeds), choose_device(device), folds, final=False, label=label
            )
            predicted = {
                "svr": _svr(own, truth, splits),
                "blstm": trained.scores.view(seeds, -1, _RUNS).mean((0, 2)).numpy(),
            }
            for model, guesses in predicted.items():
                errors[model][side] = pd.Series(np.square(guesses - truth), of_team)
        for model, sides in errors.items():
            p_values = compare_sides(*(sides[side].groupby(level=0).mean().to_numpy() for side in SIDES))
            corrected = {name: min(1, p_value * len(targets) * len(errors)) for name, p_value in p_values.items()}
            rows += [
                {
                    "target": known.name,
                    "model": model,
                    "members": side,
                    "rmse": np.sqrt(squares.mean()),
                    "chance": chance,
                    **corrected,
                    "groups": len(truth),
                    "teams": len(set(of_team)),
                }
                for side, squares in sides.items()
            ]
    return pd.DataFrame(rows).assign(features=columns[0].feature.group, simulated=found.simulated)


def compare_sides(leader_errors: np.ndarray, rest_errors: np.ndarray) -> dict[str, float]:
    """The uncorrected p-values, from each team's error on each side."""
    if np.array_equal(leader_errors, rest_errors):
        return {"p_value": 1.0, "p_paired": 1.0}
    return {
        "p_value": stats.kruskal(leader_errors, rest_errors).pvalue,
        "p_paired": stats.wilcoxon(leader_errors, rest_errors).pvalue,
    }


def _speech(db: Database, study: str, rated: list[Recording]) -> tuple[Speech, tuple[Column, ...]]:
    """Emobase if every recording has it, and else what the transcripts show."""
    said = {r.name: db.read("learn/utterance-features", study=study, recording=r.name) for r in rated}
    has_emobase = all(any(row["emobase"] for row in rows) for rows in said.values())
    speech: Speech = {}
    for name, rows in said.items():
        usable = [row for row in rows if row["emobase"] or not has_emobase]
        features = np.array(
            [np.frombuffer(row["emobase"], "<f4") if has_emobase else [row[key] for key in _TIMING] for row in usable],
            float,
        )
        leads = np.array([bool(row["leader"]) for row in usable])
        if min(leads.sum(), (~leads).sum()) >= MIN_UTTERANCES:
            speech[name] = {"leader": features[leads], "rest": features[~leads]}
    if len(speech) < len(said):
        log.warning(
            "%d groups have a side with under %d utterances, and are left out.", len(said) - len(speech), MIN_UTTERANCES
        )
    # Emobase's features have very different units, so each is a number with its own scale.
    names = [f"emobase_{at:03}" for at in range(988)] if has_emobase else _TIMING
    return speech, tuple(Column(Feature("emobase" if has_emobase else "timing", name)) for name in names)


def _svr(groups: list[np.ndarray], truth: np.ndarray, splits: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    means = np.stack([pd.DataFrame(own).mean().to_numpy() for own in groups])
    model = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), SVR(kernel="rbf"))
    return cross_val_predict(TransformedTargetRegressor(model, transformer=StandardScaler()), means, truth, cv=splits)


def _runs(groups: list[np.ndarray], outcomes: dict[str, float], columns: tuple[Column, ...]) -> Graphs:
    """Runs of consecutive utterances, each as a graph of one member whose windows are those utterances."""
    starts = (np.linspace(0, len(own) - MIN_UTTERANCES, _RUNS).astype(int) for own in groups)
    runs = [own[start : start + MIN_UTTERANCES] for own, some in zip(groups, starts, strict=True) for start in some]
    values = torch.tensor(np.stack(runs), dtype=torch.float32).unsqueeze(2)
    present = torch.ones(values.shape[:3], dtype=torch.bool)
    segments = tuple(
        Segment(name, 0, MIN_UTTERANCES, outcome, True) for name, outcome in outcomes.items() for _ in range(_RUNS)
    )
    return Graphs(values, present, ~present.unsqueeze(-1), ~present, columns, segments, ((Member(""),),) * len(runs))
