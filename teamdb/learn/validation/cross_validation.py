"""The papers' protocol: leave one team out, another team validates, and a final ensemble learns from all teams."""

import statistics
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import torch
from torch import Tensor

from teamdb.errors import TeamdbError
from teamdb.learn.data.encoder import Encoder
from teamdb.learn.data.graphs import Graphs
from teamdb.learn.data.jobs import Examples, Job, Shape
from teamdb.learn.data.objective import Objective
from teamdb.learn.engine import scheduler
from teamdb.learn.engine.devices import one_thread
from teamdb.learn.models.learner import Learner
from teamdb.learn.validation.ensemble import Ensemble
from teamdb.learn.validation.task import Fold, Task, plan_folds
from teamdb.system.progress import Progress


@dataclass(frozen=True)
class Trained:
    """`folds` and `ensembles` end with the final one. `scores` [seeds, segments, levels] are out of fold."""

    folds: list[Fold]
    ensembles: list[Ensemble]
    scores: Tensor


class Prepared(NamedTuple):
    """A fold's job, and what was fitted on its training teams to make it."""

    job: Job
    encoder: Encoder
    objective: Objective


@one_thread()
def cross_validate(
    tasks: Sequence[Task],
    learner: Learner,
    seeds: Sequence[int],
    device: torch.device,
    folds: int | None = None,
    *,
    final: bool = True,
    label: str | None = None,
) -> list[Trained]:
    """Train every fold of every task. Without `final` there is no final ensemble, and none is kept."""
    plans = [plan_folds(task.teams, folds) + ([Fold()] if final else []) for task in tasks]
    every_fold = [(task, fold) for task, plan in zip(tasks, plans, strict=True) for fold in plan]
    progress = Progress(label or f"Training {learner.recipe.model}", len(every_fold) * len(seeds) * learner.passes)
    # A stored model's folds are trained apart, so that no rounding ties one fold's weights to another's segments.
    ensembles = _ensembles(every_fold, learner, seeds, device, progress, apart=final)
    results = []
    for task, plan in zip(tasks, plans, strict=True):
        trained = _tested(task, plan, islice(ensembles, len(plan)), len(seeds))
        results.append(trained if final else replace(trained, ensembles=[]))
    # The scheduler lets go of its workers once it has run to its end.
    next(ensembles, None)
    return results


def prepare(task: Task, fold: Fold) -> Prepared:
    training = task.graphs.take(task.segments_outside(fold.held_out + fold.validating))
    encoder = Encoder.fit(training)
    if not encoder.width:
        raise TeamdbError(
            "None of the chosen features varies in the training teams, so there is nothing to learn from."
        )
    objective = Objective.fit(task.target, training.outcomes)
    validation = None
    if fold.validating:
        validation = _examples(task.graphs.take(task.segments_of(fold.validating)), encoder, objective)
    job = Job(repr((task.target.name, fold.held_out)), _examples(training, encoder, objective), validation)
    return Prepared(job, encoder, objective)


def _examples(graphs: Graphs, encoder: Encoder, objective: Objective) -> Examples:
    return Examples(encoder(graphs), objective.encode(graphs.outcomes))


def _ensembles(
    folds: Sequence[tuple[Task, Fold]],
    learner: Learner,
    seeds: Sequence[int],
    device: torch.device,
    progress: Progress,
    *,
    apart: bool,
) -> Iterator[Ensemble]:
    """One for each fold in turn. A fold is prepared only when the scheduler asks for it, to save memory."""
    in_training: deque[tuple[Encoder, Objective, Shape]] = deque()
    states = sum(task.graphs.present.numel() for task, _ in folds)
    jobs = _jobs(folds, in_training)
    for weights in scheduler.fit(jobs, learner, seeds, device, progress, apart=apart, states=states):
        encoder, objective, shape = in_training.popleft()
        yield Ensemble(learner, encoder, objective, weights, shape)


def _jobs(folds: Sequence[tuple[Task, Fold]], in_training: deque[tuple[Encoder, Objective, Shape]]) -> Iterator[Job]:
    for task, fold in folds:
        job, encoder, objective = prepare(task, fold)
        in_training.append((encoder, objective, job.shape))
        yield job


def _tested(task: Task, folds: list[Fold], ensembles: Iterable[Ensemble], seeds: int) -> Trained:
    """Calibrate each fold's ensemble, and score the teams that it held out."""
    scores = torch.zeros(seeds, len(task.graphs), len(task.target.levels) or 1)
    calibrated: list[Ensemble] = []
    for fold, ensemble in zip(folds, ensembles, strict=True):
        if fold.held_out:
            ensemble = ensemble.calibrated_on(task.graphs.take(task.segments_of(fold.validating)))
            held_out = task.segments_of(fold.held_out)
            scores[:, held_out] = ensemble.scores(task.graphs.take(held_out), task.target)
        else:
            # No team is left to calibrate the final ensemble on.
            temperature = statistics.geometric_mean(other.objective.temperature for other in calibrated)
            ensemble = replace(ensemble, objective=replace(ensemble.objective, temperature=temperature))
        calibrated.append(ensemble)
    return Trained(folds, calibrated, scores)
