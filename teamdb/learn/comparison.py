"""Every model under one protocol, in one table. Nothing is stored in the database."""

from __future__ import annotations

import platform
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib import metadata
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from teamdb.learn.comparison_cache import digest_of, run_all
from teamdb.learn.data.recipe import Recipe
from teamdb.learn.experiment import SEEDS, Experiment, ModelChoice, Result, learners_for, set_up
from teamdb.learn.models import MODELS
from teamdb.learn.models.learner import Learner
from teamdb.learn.validation import metrics, skill
from teamdb.learn.validation.task import Task, plan_folds

if TYPE_CHECKING:
    from teamdb.store.database import Database

MEAN = "(mean)"
_LIBRARIES = ("teamdb", "torch", "torch-geometric", "scikit-learn", "numpy", "neo4j")


@dataclass(frozen=True)
class Comparison:
    """`table` has a row for each target and model. `seeds` has each seed's score, `predictions` each segment's
    out-of-fold prediction by the seed ensemble, and `settings` what is needed to repeat it all."""

    table: pd.DataFrame
    seeds: pd.DataFrame
    predictions: pd.DataFrame
    settings: dict[str, Any]


class _Entry(NamedTuple):
    """One model on one target."""

    task: Task
    learner: Learner
    scores: np.ndarray  # [seeds, segments, levels], out of fold

    @property
    def labels(self) -> dict[str, str]:
        return {"target": self.task.target.name, "model": self.learner.recipe.model}


def compare(
    db: Database,
    target: str | Sequence[str] | None = None,
    *,
    model: ModelChoice | Sequence[ModelChoice] | None = None,
    study: str | None = None,
    seeds: int = SEEDS,
    folds: int | None = None,
    features: str | Sequence[str] | None = None,
    members: str = "all",
    teams: str = "team",
    device: str = "auto",
    hidden: int | None = None,
    layers: int | None = None,
    epochs: int | None = None,
    batch_size: int = Recipe.batch_size,
    learning_rate: float = Recipe.learning_rate,
    weight_decay: float = Recipe.weight_decay,
    dropout: float = Recipe.dropout,
    prefix_share: float = Recipe.prefix_share,
    mixed_precision: bool = Recipe.mixed_precision,
    compiled: bool = Recipe.compiled,
    validate_from: float = Recipe.validate_from,
) -> Comparison:
    """Run each model on each target with the same loss, folds and budget.

    Finished parts are kept, so a comparison that was cut off resumes. The keywords from `hidden` on are for networks.

    Args:
        db: The connection.
        target: What to predict: one target or several. Default: all that are rated.
        model: Names, or functions from the numbers of inputs and outputs to your own PyG module. Default: all.
        study: The study, where the target leaves that open.
        seeds: Models trained for each fold. Their predictions are averaged.
        folds: Group the teams into this many folds. Default: one for each team, or 10 above 40 teams.
        features: Groups of features, such as "timing,role". Default: all.
        members: Whose data is used: "all", "leader" or "rest".
        teams: "team", or "recording" if every recording is of a different team.
        device: "auto", "cpu", "cuda" or "cuda:N".
        hidden: The size of a state's embedding. Default: 32.
        layers: Rounds of message passing. Default: 2.
        epochs: Passes over the training segments. Default: 40.
        batch_size: Segments in each step.
        learning_rate: AdamW's rate at its peak.
        weight_decay: AdamW's weight decay.
        dropout: The share of the pooled embedding that is dropped in training.
        prefix_share: The share of the loss that is on a random prefix of each segment.
        mixed_precision: Train in 16-bit floats where the device computes in them.
        compiled: On a GPU, start more slowly and then run epochs faster.
        validate_from: The validating team picks the epoch to keep from those after this share of them.
    Returns:
        The `table`, and what a paper needs beside it. `gap` is a model's difference from the best, and `gap_low` to
        `gap_high` its 95% interval by a paired bootstrap of teams.
    """
    settings = Recipe(
        batch_size=batch_size,
        learning_rate=learning_rate,
        weight_decay=weight_decay,
        dropout=dropout,
        prefix_share=prefix_share,
        mixed_precision=mixed_precision,
        compiled=compiled,
        validate_from=validate_from,
    ).sized(hidden, layers, epochs)
    learners = learners_for(model or list(MODELS), settings)
    experiment = set_up(
        db,
        target,
        study=study,
        seeds=seeds,
        folds=folds,
        features=features,
        members=members,
        teams=teams,
        device=device,
    )
    digests = {task.target.name: digest_of(task) for task in experiment.tasks}
    scores = run_all(experiment, learners, digests)
    entries = [
        _Entry(task, learner, scores[task.target.name, learner.recipe.model])
        for task in experiment.tasks
        for learner in learners
    ]
    return Comparison(
        table=_table(experiment, entries),
        seeds=pd.concat(map(_seeds, entries), ignore_index=True),
        predictions=pd.concat(map(_predictions, entries), ignore_index=True),
        settings=_settings(experiment, learners, digests),
    )


def _result(entry: _Entry) -> Result:
    from sklearn.metrics import cohen_kappa_score

    task, learner, scores = entry
    figures = metrics.evaluate(task, scores)
    if task.target.levels:
        figures["kappa"] = cohen_kappa_score(
            task.truth,
            scores.mean(0).argmax(-1),
            labels=range(len(task.target.levels)),
            weights="quadratic" if task.target.scale else None,
        )
        figures["calibration_error"] = metrics.calibration_error(task, scores)
    return Result(task, learner, figures, skill.test(task, scores.mean(0)))


def _table(experiment: Experiment, entries: list[_Entry]) -> pd.DataFrame:
    rows = experiment.rows(list(map(_result, entries)))
    # For each row, its figure in each draw of the bootstrap.
    draws = [metrics.resampled(entry.task, entry.scores) for entry in entries]

    with_classes: dict[str, list[int]] = {}
    for position, entry in enumerate(entries):
        if entry.task.target.levels:
            with_classes.setdefault(entry.learner.recipe.model, []).append(position)
    for positions in with_classes.values():
        if len(positions) > 1:
            rows.append(
                _mean_row([entries[position] for position in positions], [rows[position] for position in positions])
            )
            draws.append(np.mean([draws[position] for position in positions], 0))

    table = pd.DataFrame(rows)
    if len(rows) > len(entries):
        table = table.astype({"folds": "Int64", "segments": "Int64"})
    gaps = pd.concat([_gaps(of_target, np.array(draws)) for _, of_target in table.groupby("target", sort=False)])
    return table.join(gaps).assign(simulated=experiment.study.simulated)


def _mean_row(entries: list[_Entry], rows: list[dict[str, Any]]) -> dict[str, Any]:
    """One model's mean over the targets that have classes."""
    by_seed = np.mean([metrics.figure(entry.task, entry.scores) for entry in entries], 0)
    means = pd.DataFrame(rows)[["macro_f1", "ensemble_macro_f1", "chance", "kappa"]].mean().to_dict()
    return entries[0].labels | means | {"target": MEAN, "macro_f1_sd": metrics.spread(by_seed), "seeds": len(by_seed)}


def _gaps(of_target: pd.DataFrame, draws: np.ndarray) -> pd.DataFrame:
    """Each model's difference from the best one for a target, with its interval."""
    if "macro_f1" in of_target and of_target["macro_f1"].notna().all():
        figures = of_target["macro_f1"]
        best = figures.idxmax()
    else:
        figures = of_target["rmse"]
        best = figures.idxmin()
    low, high = np.quantile(draws[of_target.index] - draws[best], [0.025, 0.975], axis=1)
    return pd.DataFrame({"gap": figures - figures[best], "gap_low": low, "gap_high": high})


def _seeds(entry: _Entry) -> pd.DataFrame:
    by_seed = metrics.figure(entry.task, entry.scores)
    return pd.DataFrame({**entry.labels, "seed": range(len(by_seed)), metrics.figure_name(entry.task): by_seed})


def _predictions(entry: _Entry) -> pd.DataFrame:
    target = entry.task.target
    graphs = entry.task.graphs
    scores = entry.scores.mean(0)
    predicted = [target.levels[level] for level in scores.argmax(-1)] if target.levels else scores[:, 0]
    return pd.DataFrame(
        {
            **entry.labels,
            "team": entry.task.teams,
            "recording": entry.task.recordings,
            "start_s": [segment.t * graphs.window_s for segment in graphs.segments],
            "rated": pd.Series(graphs.outcomes, dtype=object),
            "predicted": pd.Series(predicted, dtype=object),
            "expected": np.nan if target.classes else target.expected(scores),
            **{f"p_{level}": scores[:, position] for position, level in enumerate(target.levels)},
        }
    )


def _settings(experiment: Experiment, learners: list[Learner], digests: dict[str, str]) -> dict[str, Any]:
    targets = {}
    for task in experiment.tasks:
        counts = Counter(task.graphs.outcomes)
        targets[task.target.name] = {
            "data_sha256": digests[task.target.name],
            "classes": {str(level): counts[level] for level in task.target.levels if counts[level]},
            "features": sorted({column.feature.group for column in task.graphs.columns}),
            "held_out": [fold.held_out for fold in plan_folds(task.teams, experiment.folds)],
        }
    return {
        "study": experiment.study.name,
        "simulated": experiment.study.simulated,
        "seeds": experiment.seeds,
        "teams": experiment.teams,
        "members": experiment.members,
        "device": experiment.device.type,
        "recipes": [asdict(learner.recipe) for learner in learners],
        "targets": targets,
        "versions": {"python": platform.python_version(), **{name: metadata.version(name) for name in _LIBRARIES}},
    }
