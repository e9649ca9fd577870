"""Running each model on each target for a comparison. Finished parts are kept on disk, so that one can resume."""

import hashlib
import logging
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import cpu_count

from teamdb.learn.data.jobs import Job
from teamdb.learn.engine import scheduler
from teamdb.learn.experiment import Experiment
from teamdb.learn.models.learner import Learner
from teamdb.learn.models.pyg_module import PyGModule
from teamdb.learn.validation.cross_validation import prepare
from teamdb.learn.validation.task import Task, plan_folds
from teamdb.system import folders
from teamdb.system.files import replacing

log = logging.getLogger(__name__)

# Out-of-fold scores [seeds, segments, levels] for each target and model.
Scores = dict[tuple[str, str], np.ndarray]


class _Part(NamedTuple):
    """One model on one target. It has no file if it cannot be kept."""

    task: Task
    learner: Learner
    file: Path | None

    @property
    def key(self) -> tuple[str, str]:
        return self.task.target.name, self.learner.recipe.model


def digest_of(task: Task) -> str:
    """A hash of exactly what the models see."""
    graphs = task.graphs
    digest = hashlib.sha256(repr((task.target, task.teams, graphs.columns, graphs.segments)).encode())
    for tensor in (graphs.values, graphs.present, graphs.broadcast, graphs.identity):
        digest.update(tensor.contiguous().numpy().data)
    return digest.hexdigest()


def run_all(experiment: Experiment, learners: list[Learner], digests: dict[str, str]) -> Scores:
    parts = _parts(experiment, learners, digests)
    scores = {part.key: np.load(part.file) for part in parts if part.file and part.file.exists()}
    waiting = [part for part in parts if part.key not in scores]
    if scores:
        log.info("Resuming: %d of %d are already done.", len(scores), len(parts))
    # On a GPU, one epoch of one fold is nearly all set-up, and says nothing of the rest.
    if waiting and experiment.device.type == "cpu":
        minutes = max(_estimate_s(experiment, waiting) / 60, 1)
        log.info("This will take about %.0f min. If it is cut off, the same command resumes it.", minutes)
    for number, part in enumerate(waiting, 1):
        label = f"{part.learner.recipe.model} on {part.task.target.name} ({number} of {len(waiting)})"
        (trained,) = experiment.cross_validate([part.task], part.learner, final=False, label=label)
        scores[part.key] = trained.scores.numpy()
        if part.file:
            folders.private(part.file.parents[1])
            with replacing(part.file) as draft:
                np.save(draft, scores[part.key])
    return scores


def _parts(experiment: Experiment, learners: list[Learner], digests: dict[str, str]) -> list[_Part]:
    # This file lies in the folder that holds all of learning's code.
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    code = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
    protocol = (experiment.seeds, experiment.folds, experiment.device.type)
    folder = folders.comparisons(experiment.study.name)
    parts = []
    for learner in learners:
        for task in experiment.tasks:
            everything = (code, digests[task.target.name], asdict(learner.recipe), protocol)
            file = folder / f"{hashlib.sha256(repr(everything).encode()).hexdigest()[:32]}.npy"
            # A user's module may have changed under its name, so it always runs.
            parts.append(_Part(task, learner, None if isinstance(learner, PyGModule) else file))
    return parts


def _estimate_s(experiment: Experiment, waiting: list[_Part]) -> float:
    """From one pass of each model on one fold."""
    sampled = waiting[0].task
    job = prepare(sampled, plan_folds(sampled.teams, experiment.folds)[0]).job
    # The first run also pays for warming PyTorch up.
    _one_pass_s(experiment, waiting[0].learner, job)
    learners = dict.fromkeys(part.learner for part in waiting)
    pass_s = {learner: _one_pass_s(experiment, learner, job) for learner in learners}
    total_s = 0.0
    for task, learner, _ in waiting:
        fold_s = pass_s[learner] * learner.passes * len(task.graphs) / len(sampled.graphs)
        total_s += fold_s * len(plan_folds(task.teams, experiment.folds))
    return total_s / cpu_count()


def _one_pass_s(experiment: Experiment, learner: Learner, job: Job) -> float:
    brief = replace(learner, recipe=replace(learner.recipe, epochs=1))
    began = time.perf_counter()
    list(scheduler.fit([job], brief, range(experiment.seeds), experiment.device))
    return time.perf_counter() - began
