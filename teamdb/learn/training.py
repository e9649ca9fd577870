"""Training a study's models under the protocol, and storing them."""

from __future__ import annotations

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from teamdb.errors import TeamdbError
from teamdb.learn import prefixes, scores
from teamdb.learn.materialize import chosen_features, cut, tensors
from teamdb.learn.models import Recipe
from teamdb.learn.protocol import Task, Trained, cross_validate, plan
from teamdb.learn.rows import error_bounds, prediction_rows
from teamdb.learn.trainer import choose_device
from teamdb.learn.weights import StoredFold
from teamdb.options import listed
from teamdb.permutations import ALPHA
from teamdb.store.catalog import Study, find_study
from teamdb.store.teams import teams_of
from teamdb.store.timelines import Timeline, recordings, timelines
from teamdb.targets import Target

if TYPE_CHECKING:
    from teamdb.store.database import Database, Transaction

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Result:
    task: Task
    recipe: Recipe
    trained: Trained
    figures: dict[str, float]


def train(
    db: Database,
    target: str | Sequence[str] | None = None,
    *,
    model: str | Sequence[str] | None = None,
    study: str | None = None,
    seeds: int = 10,
    folds: int | None = None,
    features: str | Sequence[str] | None = None,
    teams: str = "team",
    device: str = "auto",
    **recipe: Any,
) -> pd.DataFrame:
    """Train each model for each target (default: every rated target), store it, and return a row of figures for each.

    Further keywords, such as `epochs`, `hidden` and `layers`, are those of `Recipe`. A model replaces the stored one
    of the same target and name.
    """
    given = {name: value for name, value in recipe.items() if value is not None}
    recipes = [Recipe(name, **given) for name in listed(model, lower=True) or [Recipe.model]]
    if seeds < 1:
        raise TeamdbError("seeds must be at least 1.")
    chosen_device = choose_device(device)
    found = find_study(db, study, target=next(iter(listed(target)), None))
    everything = recordings(db, found.name)
    targets = [found.target(name) for name in listed(target)] or [
        known for known in found.targets.values() if any(recording.rated(known.name) for recording in everything)
    ]
    rated = [recording for recording in everything if any(recording.rated(known.name) for known in targets)]
    if not rated:
        raise TeamdbError(f"The study {found.name} has no ratings to learn from. Add a ratings.csv and load it again.")
    team = teams_of(rated, teams)
    lines = timelines(db, found.name, rated, chosen_features(rated, listed(features, lower=True)))
    tasks = [_task(lines, known, found, team, folds) for known in targets]

    results = [
        _Result(task, own, trained, scores.evaluate(task, trained.scores.numpy()))
        for own in recipes
        for task, trained in zip(tasks, cross_validate(tasks, own, range(seeds), chosen_device, folds), strict=True)
    ]
    rows = []
    for result, p_value in zip(results, scores.holm([result.figures["p_value"] for result in results]), strict=True):
        row = {
            "target": result.task.target.name,
            "model": result.recipe.model,
            **result.figures,
            "p_value": p_value,
            "skill": p_value <= ALPHA,
            "folds": len(result.trained.folds) - 1,
            "seeds": seeds,
            "segments": len(result.task.graphs),
        }
        _store(db, found, lines, result, {**row, "teams": teams})
        rows.append({**row, "device": chosen_device.type, "simulated": found.simulated})
        if not row["skill"]:
            log.warning(
                "%(model)s has no skill for %(target)s (p = %(p_value).2g): it does no better on new teams than "
                "shuffled ratings would. Debriefs will leave its predictions and suggestions out.",
                row,
            )
    return pd.DataFrame(rows)


def _task(lines: list[Timeline], target: Target, study: Study, team: dict[str, str], folds: int | None) -> Task:
    scored = [segment for segment in cut(lines, target, study.segment_windows) if segment.scored]
    teams = [team[segment.recording] for segment in scored]
    plan(teams, folds)
    if len({segment.outcome for segment in scored}) < 2:
        raise TeamdbError(f"Every segment has the same {target.name}, so there is nothing to learn.")
    return Task(target, tensors(lines, scored, study.segment_windows), teams)


def _store(db: Database, study: Study, lines: list[Timeline], result: _Result, figures: dict[str, Any]) -> None:
    """The model, its folds, its out-of-fold predictions and its final ensemble's prefixes, in one transaction."""
    task, trained = result.task, result.trained
    key = [study.name, task.target.name, result.recipe.model]
    used = {segment.recording for segment in task.graphs.segments}
    by_name = {line.recording.name: line for line in lines if line.recording.name in used}
    folds, predictions = [], []
    for index, (fold, ensemble) in enumerate(zip(trained.folds, trained.ensembles, strict=True)):
        others = task.rows(fold.held_out, inside=False)
        errors = error_bounds(task.target, [task.graphs.segments[r] for r in others], trained.scores[:, others].numpy())
        folds.append(StoredFold(index, ensemble, errors).to_node(fold))
        for name in sorted({task.graphs.segments[row].recording for row in task.rows(fold.held_out)}):
            line = by_name[name]
            graphs = tensors([line], cut([line], task.target, study.segment_windows))
            own = ensemble.scores(graphs, task.target).numpy()
            predictions += prediction_rows(
                task.target, line.recording, graphs.segments, own, errors, study.segment_windows
            )

    everywhere = set.intersection(*(set(line.recording.features) for line in by_name.values()))
    properties = {
        **asdict(result.recipe),
        **figures,
        "study": study.name,
        "name": result.recipe.model,
        "target_definition": json.dumps(asdict(task.target)),
        "segment_windows": study.segment_windows,
        "held_out": json.dumps([fold.held_out for fold in trained.folds]),
        "features": sorted({feature.group for feature in trained.ensembles[-1].encoder.features}),
        "needs": sorted({feature.name for feature in everywhere} - {"leader"}),
    }
    digests = {name: line.recording.digest for name, line in by_name.items()}
    repository = prefixes.repository(key, len(folds) - 1, trained.ensembles[-1], task.graphs, study.window_s)

    def work(transaction: Transaction) -> None:
        transaction.run("load/delete-model", model=key)
        transaction.run("learn/write-model", model=key, properties=properties, folds=folds, digests=digests)
        transaction.run("learn/write-predictions", model=key, recordings=[], rows=predictions)
        transaction.run("learn/write-prefixes", **repository)

    db.write(work)
