"""What each private part of PyTorch gains in training on a CPU. One that gains under 15% is not worth keeping.

uv run python benchmarks/internals.py
"""

import time
from dataclasses import replace
from unittest import mock

import torch
from training import simulated_tasks

from teamdb.learn.data.jobs import Job
from teamdb.learn.data.recipe import Recipe
from teamdb.learn.engine.devices import one_thread
from teamdb.learn.models import learner_for
from teamdb.learn.networks import step_capture
from teamdb.learn.validation.cross_validation import prepare
from teamdb.learn.validation.task import plan_folds

ROUNDS = 3


def seconds(job: Job, recipe: Recipe) -> float:
    """The processor time of one fold's ten seeds, at its best. The first round also records the step."""
    times = []
    for _ in range(ROUNDS):
        began = time.process_time()
        learner_for(recipe).fit([job], range(10), torch.device("cpu"))
        times.append(time.process_time() - began)
    return min(times)


@one_thread()
def main() -> None:
    task = simulated_tasks()[0]
    job = prepare(task, plan_folds(task.teams)[0]).job
    for model in ("typed", "te-gin"):
        recipe = Recipe(model)
        with_all = seconds(job, recipe)
        without = {"knowing that the CPU has bfloat16": seconds(job, replace(recipe, mixed_precision=False))}
        with mock.patch.object(step_capture, "on_cpu", lambda function, *_, **__: function):
            without["tracing the step"] = seconds(job, recipe)
        for part, slower in without.items():
            print(f"{model}: {with_all:.2f} s, and {slower / with_all - 1:.0%} longer without {part}")


if __name__ == "__main__":
    main()
