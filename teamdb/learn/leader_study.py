"""The leader paper's study: does the leader's speech, or the rest of the group's, better predict an outcome?"""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import torch
from scipy import stats
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from teamdb.errors import TeamdbError
from teamdb.features import Feature
from teamdb.learn.data.graphs import Column, Graphs, Member
from teamdb.learn.data.recipe import Recipe
from teamdb.learn.engine.devices import choose_device
from teamdb.learn.experiment import SEEDS, rated_recordings
from teamdb.learn.models.neural import Neural
from teamdb.learn.networks.catalogue import BLSTM
from teamdb.learn.validation.cross_validation import cross_validate
from teamdb.learn.validation.metrics import rmse
from teamdb.learn.validation.task import Task, plan_folds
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

# Every group gives this many stretches of MIN_UTTERANCES, evenly spread, so that no model can tell how much was said.
_STRETCHES = 6
_TIMING = ("length_s", "words", "offset_s", "after_another", "inside_another", "question")
_EMOBASE_FEATURES = 988

# For each recording and side, its utterances' features as [utterances, columns].
Speech = dict[str, dict[str, np.ndarray]]


@dataclass(frozen=True)
class _Groups:
    """The recordings that have an outcome for one target."""

    target: str
    names: list[str]
    teams: np.ndarray
    outcomes: np.ndarray
    folds: int | None

    def out_of_fold(self, model: Any, inputs: np.ndarray) -> np.ndarray:
        """The predictions of a scikit-learn model for teams that it has not seen."""
        tested = [np.isin(self.teams, fold.held_out) for fold in plan_folds(self.teams.tolist(), self.folds)]
        splits = [(np.flatnonzero(~held_out), np.flatnonzero(held_out)) for held_out in tested]
        return cross_val_predict(model, inputs, self.outcomes, cv=splits)

    def team_errors(self, predicted: np.ndarray) -> np.ndarray:
        return pd.Series(np.square(predicted - self.outcomes)).groupby(self.teams).mean().to_numpy()


def leader_vs_rest(
    db: Database,
    target: str | Sequence[str] | None = None,
    *,
    study: str | None = None,
    seeds: int = SEEDS,
    folds: int | None = None,
    teams: str = "team",
    device: str = "auto",
    hidden: int | None = None,
    layers: int | None = None,
    epochs: int | None = None,
    batch_size: int = 128,
    learning_rate: float = Recipe.learning_rate,
    weight_decay: float = Recipe.weight_decay,
    dropout: float = Recipe.dropout,
    prefix_share: float = Recipe.prefix_share,
    mixed_precision: bool = Recipe.mixed_precision,
    compiled: bool = Recipe.compiled,
    validate_from: float = Recipe.validate_from,
) -> pd.DataFrame:
    """Predict each recording's outcome from the leader's speech alone, and from the rest's alone.

    The models are an SVR on mean features, and a BLSTM on stretches of utterances, which the keywords from `hidden`
    on are for.

    Args:
        db: The connection.
        target: One numeric or ordinal target, or several. Default: all that are rated.
        study: The study, where the target leaves that open.
        seeds: Models trained for each fold. Their predictions are averaged.
        folds: Group the teams into this many folds. Default: one for each team, or 10 above 40 teams.
        teams: "team", or "recording" if every recording is of a different team.
        device: "auto", "cpu", "cuda" or "cuda:N".
        hidden: The size of a state's embedding. Default: 16.
        layers: Rounds of message passing. Default: 2.
        epochs: Passes over the training segments. Default: 20.
        batch_size: Segments in each step.
        learning_rate: AdamW's rate at its peak.
        weight_decay: AdamW's weight decay.
        dropout: The share of the pooled embedding that is dropped in training.
        prefix_share: The share of the loss that is on a random prefix of each segment.
        mixed_precision: Train in 16-bit floats where the device computes in them.
        compiled: On a GPU, start more slowly and then run epochs faster.
        validate_from: The validating team picks the epoch to keep from those after this share of them.
    Returns:
        A row for each target, model and side. `chance` is the RMSE of predicting the other teams' mean. The two
        sides' errors by team are compared twice, each time with Bonferroni's correction over the targets and models.
        `p_value` is the paper's Kruskal-Wallis test. `p_paired` is Wilcoxon's signed-rank test, which allows for the
        same teams being on both sides.
    """
    blstm = Recipe(
        model=BLSTM,
        hidden=16,
        epochs=20,
        batch_size=batch_size,
        learning_rate=learning_rate,
        weight_decay=weight_decay,
        dropout=dropout,
        prefix_share=prefix_share,
        mixed_precision=mixed_precision,
        compiled=compiled,
        validate_from=validate_from,
    ).sized(hidden, layers, epochs)
    stored_study = find_study(db, study, target=target)
    targets, rated = rated_recordings(db, stored_study, listed(target), "rest")
    with_classes = [rated_target.name for rated_target in targets if rated_target.classes]
    if with_classes:
        raise TeamdbError(
            f"The leader study predicts numbers, and {with_classes[0]} has classes. Try --target duration_min."
        )
    team_of = teams_of(rated, teams)
    speech, columns = _speech(db, stored_study.name, rated)

    rows = []
    for rated_target in targets:
        groups = _groups(rated_target, [recording for recording in rated if recording.name in speech], team_of, folds)
        predicted: dict[str, dict[str, np.ndarray]] = {"svr": {}, "blstm": {}}
        for side in SIDES:
            utterances = [speech[name][side] for name in groups.names]
            predicted["svr"][side] = _svr(groups, utterances)
            (trained,) = cross_validate(
                [_stretches(groups, utterances, columns)],
                Neural(blstm),
                range(seeds),
                choose_device(device),
                folds,
                final=False,
                label=f"BLSTM on the {side} for {groups.target}",
            )
            predicted["blstm"][side] = trained.scores.view(seeds, -1, _STRETCHES).mean((0, 2)).numpy()
        for model, by_side in predicted.items():
            rows += _rows(groups, model, by_side, tests=len(targets) * len(predicted))
    return pd.DataFrame(rows).assign(features=columns[0].feature.group, simulated=stored_study.simulated)


def compare_sides(leader_errors: np.ndarray, rest_errors: np.ndarray) -> dict[str, float]:
    """The uncorrected p-values, from each team's error on each side."""
    if np.array_equal(leader_errors, rest_errors):
        return {"p_value": 1.0, "p_paired": 1.0}
    return {
        "p_value": stats.kruskal(leader_errors, rest_errors).pvalue,
        "p_paired": stats.wilcoxon(leader_errors, rest_errors).pvalue,
    }


def _rows(groups: _Groups, model: str, predicted: dict[str, np.ndarray], tests: int) -> list[dict[str, Any]]:
    others_mean = groups.out_of_fold(DummyRegressor(), groups.outcomes[:, None])
    p_values = compare_sides(groups.team_errors(predicted["leader"]), groups.team_errors(predicted["rest"]))
    return [
        {
            "target": groups.target,
            "model": model,
            "members": side,
            "rmse": rmse(groups.outcomes, predicted[side]),
            "chance": rmse(groups.outcomes, others_mean),
            **{name: min(1, p_value * tests) for name, p_value in p_values.items()},
            "groups": len(groups.names),
            "teams": len(set(groups.teams)),
        }
        for side in SIDES
    ]


def _groups(target: Target, recordings: list[Recording], team_of: dict[str, str], folds: int | None) -> _Groups:
    ratings = {recording.name: [float(rating.value) for rating in recording.rated(target)] for recording in recordings}
    names = [name for name in ratings if ratings[name]]
    teams = np.array([team_of[name] for name in names])
    return _Groups(target.name, names, teams, np.array([np.mean(ratings[name]) for name in names]), folds)


def _speech(db: Database, study: str, rated: list[Recording]) -> tuple[Speech, tuple[Column, ...]]:
    """Emobase if every recording has it, and else what the transcripts show."""
    said = {
        recording.name: db.read("learn/utterance-features", study=study, recording=recording.name)
        for recording in rated
    }
    has_emobase = all(any(row["emobase"] for row in rows) for rows in said.values())
    speech: Speech = {}
    for name, rows in said.items():
        if has_emobase:
            rows = [row for row in rows if row["emobase"]]
            features = np.array([np.frombuffer(row["emobase"], "<f4") for row in rows], float)
        else:
            features = np.array([[row[feature] for feature in _TIMING] for row in rows], float)
        by_leader = np.array([bool(row["leader"]) for row in rows])
        if min(by_leader.sum(), (~by_leader).sum()) >= MIN_UTTERANCES:
            speech[name] = {"leader": features[by_leader], "rest": features[~by_leader]}
    if len(speech) < len(said):
        log.warning(
            "%d groups have a side with under %d utterances, and are left out.", len(said) - len(speech), MIN_UTTERANCES
        )
    if not has_emobase:
        return speech, tuple(Column(Feature("timing", name)) for name in _TIMING)
    # Emobase's features have very different units, so each is a number with its own scale.
    return speech, tuple(Column(Feature("emobase", f"emobase_{number:03}")) for number in range(_EMOBASE_FEATURES))


def _svr(groups: _Groups, utterances: list[np.ndarray]) -> np.ndarray:
    means = np.stack([pd.DataFrame(of_group).mean().to_numpy() for of_group in utterances])
    model = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), SVR(kernel="rbf"))
    return groups.out_of_fold(TransformedTargetRegressor(model, transformer=StandardScaler()), means)


def _stretches(groups: _Groups, utterances: list[np.ndarray], columns: tuple[Column, ...]) -> Task:
    """Stretches of consecutive utterances, each as a graph of one member whose windows are those utterances."""
    stretches = []
    segments = []
    for name, outcome, of_group in zip(groups.names, groups.outcomes.tolist(), utterances, strict=True):
        for start in np.linspace(0, len(of_group) - MIN_UTTERANCES, _STRETCHES).astype(int):
            stretches.append(of_group[start : start + MIN_UTTERANCES])
            segments.append(Segment(name, 0, MIN_UTTERANCES, outcome, scored=True))
    values = torch.tensor(np.stack(stretches), dtype=torch.float32).unsqueeze(2)
    present = torch.ones(values.shape[:3], dtype=torch.bool)
    no_edges = torch.zeros_like(present)
    rosters = ((Member(""),),) * len(segments)
    graphs = Graphs(values, present, no_edges.unsqueeze(-1), no_edges, columns, tuple(segments), rosters)
    return Task(Target(groups.target), graphs, np.repeat(groups.teams, _STRETCHES).tolist())
