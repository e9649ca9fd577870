"""Spreading a model's stacks over cores, GPUs or a cluster, and putting each job's seeds together again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from queue import SimpleQueue
from typing import NamedTuple

import torch

from teamdb.learn.data.jobs import Job, Weights
from teamdb.learn.engine.devices import each_of, one_thread
from teamdb.learn.engine.stacks import Stack, plan_stacks
from teamdb.learn.models.learner import Learner
from teamdb.system import workers
from teamdb.system.progress import Progress

# Starting worker processes takes as long as one core needs to train on this many states.
_WORTH_WORKERS = 8_000_000


class _TrainedStack(NamedTuple):
    round: int
    runs: int
    by_job_number: dict[int, Weights]


def fit(
    jobs: Iterable[Job],
    learner: Learner,
    seeds: Sequence[int],
    device: torch.device,
    progress: Progress | None = None,
    *,
    apart: bool = False,
    states: int = 0,
) -> Iterator[Weights]:
    """For each job in turn, its trained weights.

    Args:
        progress: Counts each run's passes.
        apart: Stack no two jobs on a CPU.
        states: The size of all the jobs together, which decides whether worker processes pay.
    """
    devices = each_of(device)
    stacks = plan_stacks(iter(jobs), learner, seeds, devices, apart=apart)
    is_large = states * len(seeds) * learner.recipe.epochs > _WORTH_WORKERS
    has_workers = workers.on_cluster() or (is_large and workers.local_count() > 1)
    if device.type == "cpu" and has_workers:
        trained = _in_workers(stacks, learner, device, progress)
    elif len(devices) > 1 and learner.stacks:
        trained = _on_several_gpus(stacks, learner, devices, progress)
    else:
        trained = (_train(stack, learner, devices[0], progress) for stack in stacks)
    for _, of_round in groupby(trained, key=lambda stack: stack.round):
        yield from _whole_jobs(of_round)


def _in_workers(
    stacks: Iterator[Stack], learner: Learner, device: torch.device, progress: Progress | None
) -> Iterator[_TrainedStack]:
    for trained in workers.spread(_train, ((stack, learner, device) for stack in stacks), "processes"):
        if progress:
            progress.advance(trained.runs * learner.passes)
        yield trained


def _on_several_gpus(
    stacks: Iterator[Stack], learner: Learner, devices: list[torch.device], progress: Progress | None
) -> Iterator[_TrainedStack]:
    free: SimpleQueue[torch.device] = SimpleQueue()
    for device in devices:
        free.put(device)
    train = partial(_train_on_a_free_device, free, learner, progress)
    return workers.spread(train, ((stack,) for stack in stacks), "threads", len(devices))


def _train_on_a_free_device(
    free: SimpleQueue[torch.device], learner: Learner, progress: Progress | None, stack: Stack
) -> _TrainedStack:
    device = free.get()
    try:
        return _train(stack, learner, device, progress)
    finally:
        free.put(device)


def _train(stack: Stack, learner: Learner, device: torch.device, progress: Progress | None = None) -> _TrainedStack:
    with one_thread():
        weights = learner.fit(stack.jobs, stack.seeds, device, progress)
    runs = len(stack.jobs) * len(stack.seeds)
    return _TrainedStack(stack.round, runs, dict(zip(stack.job_numbers, weights, strict=True)))


def _whole_jobs(stacks: Iterable[_TrainedStack]) -> Iterator[Weights]:
    """Each job's weights in order, from the stacks that have trained its seeds."""
    parts_by_job = defaultdict(list)
    for stack in stacks:
        for number, weights in stack.by_job_number.items():
            parts_by_job[number].append(weights)
    for _, parts in sorted(parts_by_job.items()):
        yield {name: torch.cat([part[name] for part in parts]) for name in parts[0]}
