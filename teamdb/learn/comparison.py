"""Every model under one protocol, in one table. Nothing is stored in the database."""

from __future__ import annotations

import platform
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.metrics import cohen_kappa_score

from teamdb.learn.comparison_cache import Results, digest_of, run_all
from teamdb.learn.experiment import ModelChoice, Setup, set_up
from teamdb.learn.models import MODELS, Recipe
from teamdb.learn.validation import cross_validation, metrics, skill
from teamdb.learn.validation.cross_validation import Task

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


def compare(
    db: Database,
    target: str | Sequence[str] | None = None,
    *,
    model: ModelChoice | Sequence[ModelChoice] | None = None,
    **settings: Any,
) -> Comparison:
    """Run each model (default: all) on each target with the same loss, folds and budget.

    A model may be a function from the numbers of inputs and outputs to your own PyG module. `gap` is a model's
    difference from the best, and `gap_low` to `gap_high` its 95% interval by a paired bootstrap of teams. Finished
    parts are kept, so a comparison that was cut off resumes. Further keywords are those of `set_up`.
    """
    setup = set_up(db, target, model or MODELS, **settings)
    digests = {task.target.name: digest_of(task) for task in setup.tasks}
    results = run_all(setup, digests)
    pairs = [(task, recipe) for task in setup.tasks for recipe in setup.recipes]
    scored = [(task, recipe, results[task.target.name, recipe.model]) for task, recipe in pairs]
    rows = setup.rows(
        [(task, recipe, _figures(task, by_seed), skill.test(task, by_seed.mean(0))) for task, recipe, by_seed in scored]
    )
    return Comparison(
        _table(setup, rows, results),
        pd.DataFrame(
            {"target": task.target.name, "model": recipe.model, "seed": seed, metrics.figure_name(task): value}
            for task, recipe in pairs
            for seed, value in enumerate(metrics.figure(task, results[task.target.name, recipe.model]))
        ),
        pd.concat([_predictions(setup, task, recipe, results) for task, recipe in pairs], ignore_index=True),
        {
            "study": setup.study.name,
            "simulated": setup.study.simulated,
            **{name: getattr(setup, name) for name in ("seeds", "teams", "members")},
            "device": setup.device.type,
            "recipes": [recipe.settings() for recipe in setup.recipes],
            "targets": {task.target.name: _described(task, digests, setup) for task in setup.tasks},
            "versions": {"python": platform.python_version(), **{name: metadata.version(name) for name in _LIBRARIES}},
        },
    )


def _figures(task: Task, own: np.ndarray) -> dict[str, float]:
    figures = metrics.evaluate(task, own)
    if task.target.levels:
        weighting = {"labels": range(len(task.target.levels)), "weights": "quadratic" if task.target.scale else None}
        figures["kappa"] = cohen_kappa_score(metrics.truth_of(task), own.mean(0).argmax(-1), **weighting)
        figures["calibration_error"] = metrics.calibration_error(task, own)
    return figures


def _table(setup: Setup, rows: list[dict[str, Any]], results: Results) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    drawn = {
        (t.target.name, r.model): metrics.resampled(t, results[t.target.name, r.model])
        for t in setup.tasks
        for r in setup.recipes
    }
    if len(classed := [task for task in setup.tasks if task.target.levels]) > 1:
        names, means = [task.target.name for task in classed], []
        for model, own in table[table["target"].isin(names)].groupby("model", sort=False):
            by_seed = np.mean([metrics.figure(task, results[task.target.name, model]) for task in classed], 0)
            figures = own[["macro_f1", "ensemble_macro_f1", "chance", "kappa"]].mean().to_dict()
            spread = by_seed.std(ddof=1) if setup.seeds > 1 else 0.0
            means.append({"target": MEAN, "model": model, **figures, "macro_f1_sd": spread, "seeds": setup.seeds})
            drawn[MEAN, model] = np.mean([drawn[name, model] for name in names], 0)
        table = pd.DataFrame([*rows, *means]).astype({"folds": "Int64", "segments": "Int64"})
    for target, own in table.groupby("target", sort=False):
        is_f1 = "macro_f1" in own and own["macro_f1"].notna().all()
        values = own["macro_f1" if is_f1 else "rmse"]
        best = values.idxmax() if is_f1 else values.idxmin()
        gaps = [drawn[target, model] - drawn[target, own["model"][best]] for model in own["model"]]
        table.loc[own.index, "gap"] = values - values[best]
        table.loc[own.index, ["gap_low", "gap_high"]] = np.quantile(gaps, [0.025, 0.975], axis=1).T
    return table.assign(simulated=setup.study.simulated)


def _predictions(setup: Setup, task: Task, recipe: Recipe, results: Results) -> pd.DataFrame:
    mean, target, segments = results[task.target.name, recipe.model].mean(0), task.target, task.graphs.segments
    columns = {
        "target": target.name,
        "model": recipe.model,
        "team": task.teams,
        "recording": [segment.recording for segment in segments],
        "start_s": [segment.t * setup.study.window_s for segment in segments],
        "rated": pd.Series([segment.outcome for segment in segments], dtype=object),
        "predicted": pd.Series(
            [target.levels[at] for at in mean.argmax(-1)] if target.levels else mean[:, 0], dtype=object
        ),
        "expected": np.nan if target.classes else target.expected(mean),
    }
    return pd.DataFrame(columns | {f"p_{level}": mean[:, at] for at, level in enumerate(target.levels)})


def _described(task: Task, digests: dict[str, str], setup: Setup) -> dict[str, Any]:
    counts = Counter(segment.outcome for segment in task.graphs.segments)
    return {
        "data_sha256": digests[task.target.name],
        "classes": {str(level): counts[level] for level in task.target.levels if counts[level]},
        "features": sorted({column.feature.group for column in task.graphs.columns}),
        "held_out": [fold.held_out for fold in cross_validation.plan(task.teams, setup.folds)[:-1]],
    }
