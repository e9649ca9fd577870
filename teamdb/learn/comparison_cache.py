"""Running each model on each target for a comparison. Finished parts are kept on disk, so that one can resume."""

import hashlib
import logging
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from joblib import cpu_count

from teamdb.learn.engine import scheduler
from teamdb.learn.experiment import Setup
from teamdb.learn.models import Recipe
from teamdb.learn.validation import cross_validation
from teamdb.learn.validation.cross_validation import Task
from teamdb.system import folders
from teamdb.system.files import replacing

log = logging.getLogger(__name__)

# Out-of-fold scores [seeds, segments, levels] for each target and model.
Results = dict[tuple[str, str], np.ndarray]


def digest_of(task: Task) -> str:
    """A hash of exactly what the models see."""
    graphs = task.graphs
    digest = hashlib.sha256(repr((task.target, task.teams, graphs.columns, graphs.segments)).encode())
    for tensor in (graphs.values, graphs.present, graphs.broadcast, graphs.identity):
        digest.update(tensor.contiguous().numpy().data)
    return digest.hexdigest()


def run_all(setup: Setup, digests: dict[str, str]) -> Results:
    code = hashlib.sha256(
        b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py")))
    ).hexdigest()
    folder, results, waiting = folders.comparisons(setup.study.name), {}, []
    for recipe in setup.recipes:
        for task in setup.tasks:
            key = (code, digests[task.target.name], recipe.settings(), setup.seeds, setup.folds, setup.device.type)
            file = folder / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}.npy"
            # A user's module may have changed under its name, so it always runs.
            if file.exists() and not recipe.module:
                results[task.target.name, recipe.model] = np.load(file)
            else:
                waiting.append((task, recipe, file))
    if results:
        log.info("Resuming: %d of %d are already done.", len(results), len(results) + len(waiting))
    # On a GPU, one epoch of one fold is nearly all set-up, and says nothing of the rest.
    if waiting and setup.device.type == "cpu":
        minutes = _estimate_s(setup, [(task, recipe) for task, recipe, _ in waiting]) / 60
        log.info("This will take about %.0f min. If it is cut off, the same command resumes it.", max(minutes, 1))
    for number, (task, recipe, file) in enumerate(waiting, 1):
        label = f"{recipe.model} on {task.target.name} ({number} of {len(waiting)})"
        own = setup.cross_validate([task], recipe, final=False, label=label)[0].scores.numpy()
        results[task.target.name, recipe.model] = own
        if not recipe.module:
            folders.private(folder.parent)
            with replacing(file) as draft:
                np.save(draft, own)
    return results


def _estimate_s(setup: Setup, waiting: list[tuple[Task, Recipe]]) -> float:
    """From one epoch of each model on one fold. A forest has no epochs."""
    first = waiting[0][0]
    job = cross_validation.prepare(first, cross_validation.plan(first.teams, setup.folds)[0])[0]
    epoch_s = {}
    # The first run also pays for warming PyTorch up, so it is done twice.
    for recipe in [waiting[0][1], *dict.fromkeys(recipe for _, recipe in waiting)]:
        began = time.perf_counter()
        list(scheduler.fit([job], replace(recipe, epochs=1), range(setup.seeds), setup.device))
        epoch_s[recipe] = (time.perf_counter() - began) / (recipe.epochs if recipe.is_forest else 1)
    return sum(
        epoch_s[recipe]
        * recipe.epochs
        * len(task.graphs)
        / len(first.graphs)
        * (len(cross_validation.plan(task.teams, setup.folds)) - 1)
        / cpu_count()
        for task, recipe in waiting
    )
