"""Training a study's models under the protocol."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from teamdb.errors import TeamdbError
from teamdb.evidence import ALPHA
from teamdb.learn.data.recipe import DEFAULT, Recipe
from teamdb.learn.experiment import SEEDS, Experiment, Result, learners_for, set_up
from teamdb.learn.models.learner import Learner
from teamdb.learn.models.pyg_module import PyGModule
from teamdb.learn.storing import store_model
from teamdb.learn.validation import earliness, metrics, skill
from teamdb.learn.validation.cross_validation import Trained
from teamdb.learn.validation.task import Task
from teamdb.store.reading.models import fingerprint

if TYPE_CHECKING:
    from teamdb.store.database import Database

log = logging.getLogger(__name__)


def train(
    db: Database,
    target: str | Sequence[str] | None = None,
    *,
    model: str | Sequence[str] | None = DEFAULT,
    study: str | None = None,
    seeds: int = SEEDS,
    folds: int | None = None,
    features: str | Sequence[str] | None = None,
    members: str = "all",
    teams: str = "team",
    device: str = "auto",
    permutations: int = 0,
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
) -> pd.DataFrame:
    """Train models, test them on teams that they have not seen, and store them.

    A model replaces the stored one of the same target and name. The keywords from `hidden` on are for networks.

    Args:
        db: The connection.
        target: What to predict: one target or several. Default: all that are rated.
        model: One model or several, such as "te-gin" or "linear".
        study: The study, where the target leaves that open.
        seeds: Models trained for each fold. Their predictions are averaged.
        folds: Group the teams into this many folds. Default: one for each team, or 10 above 40 teams.
        features: Groups of features, such as "timing,role". Default: all.
        members: Whose data is used: "all", "leader" or "rest".
        teams: "team", or "recording" if every recording is of a different team.
        device: "auto", "cpu", "cuda" or "cuda:N".
        permutations: Test skill by training again on this many shufflings of the ratings.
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
        A row for each target and model. Read `skill` first, and where it is false, `reason`.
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
    learners = learners_for(model or DEFAULT, settings)
    if any(isinstance(learner, PyGModule) for learner in learners):
        raise TeamdbError("Your own module cannot be stored. To run it under the same protocol, pass it to compare.")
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
    tests = len(experiment.tasks) * len(learners)
    if permutations and tests / (permutations + 1) > ALPHA:
        raise TeamdbError(f"No model could show skill with fewer than {round(tests / ALPHA) - 1} permutations.")
    return _train_and_store(db, experiment, learners, permutations)


def _train_and_store(db: Database, experiment: Experiment, learners: list[Learner], permutations: int) -> pd.DataFrame:
    # Taken before training, so that a change in the meantime leaves the model stale.
    fingerprints = {task.target.name: _fingerprint(db, experiment, task) for task in experiment.tasks}
    results = []
    all_trained = []
    for learner in learners:
        for task, trained in zip(experiment.tasks, experiment.cross_validate(experiment.tasks, learner), strict=True):
            results.append(_result(experiment, task, learner, trained, permutations))
            all_trained.append(trained)

    rows = experiment.rows(results)
    for result, trained, row in zip(results, all_trained, rows, strict=True):
        row |= earliness.skill_from(result.task, trained, has_skill=row["skill"])
        store_model(db, experiment, result.task, trained, row | {"fingerprint": fingerprints[row["target"]]})
        if not row["skill"]:
            log.warning(
                "%(model)s has no skill for %(target)s: on teams that it has not seen, it %(reason)s. "
                "Debriefs will leave its predictions and suggestions out.",
                row,
            )
    return pd.DataFrame(rows).assign(device=experiment.device.type, simulated=experiment.study.simulated)


def _fingerprint(db: Database, experiment: Experiment, task: Task) -> str:
    return fingerprint(db, experiment.study, task.target, [line.recording for line in experiment.lines_of(task)])


def _result(experiment: Experiment, task: Task, learner: Learner, trained: Trained, permutations: int) -> Result:
    test = _skill_test(task, trained)
    if permutations:
        shuffled = skill.shuffled(task, permutations)
        label = f"Training {learner.recipe.model} on shuffled labels"
        trained_again = experiment.cross_validate(shuffled, learner, final=False, label=label)
        test = skill.among(test, list(map(_skill_test, shuffled, trained_again)))
    return Result(task, learner, metrics.evaluate(task, trained.scores.numpy()), test)


def _skill_test(task: Task, trained: Trained) -> skill.SkillTest:
    return skill.test(task, trained.scores.mean(0).numpy())
