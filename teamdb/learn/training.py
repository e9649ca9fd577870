"""Training a study's models under the protocol, and storing them."""

from __future__ import annotations

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from teamdb.errors import TeamdbError
from teamdb.evidence import ALPHA
from teamdb.learn import stored_prefixes
from teamdb.learn.experiment import Setup, set_up
from teamdb.learn.materialize import cut, tensors
from teamdb.learn.models import DEFAULT, Recipe
from teamdb.learn.prediction_rows import error_bounds, prediction_rows
from teamdb.learn.stored_folds import StoredFold
from teamdb.learn.validation import earliness, metrics, skill
from teamdb.learn.validation.cross_validation import Task, Trained
from teamdb.store.reading.models import fingerprint

if TYPE_CHECKING:
    from teamdb.store.database import Database, Transaction

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Result:
    task: Task
    recipe: Recipe
    trained: Trained
    figures: dict[str, float]
    test: skill.SkillTest


def train(
    db: Database,
    target: str | Sequence[str] | None = None,
    *,
    model: str | Sequence[str] | None = None,
    permutations: int = 0,
    **settings: Any,
) -> pd.DataFrame:
    """Train each model for each target (default: every rated target), store it, and return a row of figures for each.

    With `permutations`, skill is tested by training again on that many shufflings of the labels. Further keywords are
    those of `set_up`. A model replaces the stored one of the same target and name.
    """
    setup = set_up(db, target, model or DEFAULT, **settings)
    if any(recipe.module for recipe in setup.recipes):
        raise TeamdbError("Your own module cannot be stored. To run it under the same protocol, pass it to compare.")
    tests = len(setup.tasks) * len(setup.recipes)
    if permutations and tests / (permutations + 1) > ALPHA:
        raise TeamdbError(f"No model could show skill with fewer than {round(tests / ALPHA) - 1} permutations.")
    # Taken before training, so that a change in the meantime leaves the model stale.
    prints = {
        task.target.name: fingerprint(db, setup.study, task.target, [line.recording for line in setup.used(task)])
        for task in setup.tasks
    }
    results = []
    for recipe in setup.recipes:
        for task, trained in zip(setup.tasks, setup.cross_validate(setup.tasks, recipe), strict=True):
            figures = metrics.evaluate(task, trained.scores.numpy())
            test = skill.test(task, trained.scores.mean(0).numpy())
            if permutations:
                test = skill.among(test, _tests_of_shufflings(setup, task, recipe, permutations))
            results.append(_Result(task, recipe, trained, figures, test))
    rows = setup.rows([(result.task, result.recipe, result.figures, result.test) for result in results])
    for result, row in zip(results, rows, strict=True):
        row |= earliness.skill_from(result.task, result.trained, has_skill=row["skill"])
        settings = {"teams": setup.teams, "members": setup.members, "fingerprint": prints[row["target"]]}
        _store(db, setup, result, row | settings)
        if not row["skill"]:
            log.warning(
                "%(model)s has no skill for %(target)s: on teams that it has not seen, it %(reason)s. "
                "Debriefs will leave its predictions and suggestions out.",
                row,
            )
    return pd.DataFrame(rows).assign(device=setup.device.type, simulated=setup.study.simulated)


def _tests_of_shufflings(setup: Setup, task: Task, recipe: Recipe, permutations: int) -> list[skill.SkillTest]:
    """The whole protocol and the skill test, run again on shuffled labels."""
    shuffled = skill.shuffled(task, permutations)
    again = setup.cross_validate(shuffled, recipe, final=False, label=f"Training {recipe.model} on shuffled labels")
    return [skill.test(one, trained.scores.mean(0).numpy()) for one, trained in zip(shuffled, again, strict=True)]


def _store(db: Database, setup: Setup, result: _Result, figures: dict[str, Any]) -> None:
    """The model, its folds, its out-of-fold predictions and its final ensemble's prefixes, in one transaction."""
    task, trained, study = result.task, result.trained, setup.study
    key = [study.name, task.target.name, result.recipe.model]
    windows = task.target.segment_windows(study.segment_windows)
    by_name = {line.recording.name: line for line in setup.used(task)}
    folds, predictions = [], []
    for index, (fold, ensemble) in enumerate(zip(trained.folds, trained.ensembles, strict=True)):
        others = task.rows(fold.held_out, inside=False)
        errors = error_bounds(task.target, [task.graphs.segments[r] for r in others], trained.scores[:, others].numpy())
        folds.append(StoredFold(index, ensemble, errors).to_node(fold))
        for name in sorted({task.graphs.segments[row].recording for row in task.rows(fold.held_out)}):
            line = by_name[name]
            graphs = tensors([line], cut([line], task.target, windows))
            own = ensemble.scores(graphs, task.target).numpy()
            predictions += prediction_rows(task.target, line.recording, graphs.segments, own, errors, windows)

    everywhere = set.intersection(*(set(line.recording.features) for line in by_name.values()))
    properties = {
        **result.recipe.settings(),
        **figures,
        "study": study.name,
        "name": result.recipe.model,
        "target_definition": json.dumps(asdict(task.target)),
        "segment_windows": windows,
        "features": sorted({feature.group for feature in trained.ensembles[-1].encoder.features}),
        "needs": sorted({feature.name for feature in everywhere} - {"leader"}),
    }
    digests = {name: line.recording.digest for name, line in by_name.items()}
    repository = stored_prefixes.repository(key, len(folds) - 1, trained.ensembles[-1], task.graphs, study.window_s)

    def work(transaction: Transaction) -> None:
        transaction.run("learn/claim-study", study=study.name)
        transaction.run("load/delete-model", model=key)
        written = transaction.run("learn/write-model", model=key, properties=properties, folds=folds, digests=digests)
        if not written or written[0]["recordings"] < len(digests):
            raise TeamdbError("A recording was removed while the model trained, so it was not stored. Train again.")
        transaction.run("learn/write-predictions", model=key, digests=digests, rows=predictions)
        transaction.run("learn/write-prefixes", **repository)

    db.write(work)
