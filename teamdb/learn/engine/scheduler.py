"""The trainer: it groups runs into stacks that fit the device, and spreads those over cores, GPUs or a cluster."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from queue import SimpleQueue
from typing import NamedTuple

import torch

from teamdb.learn.engine.devices import each_of, one_thread
from teamdb.learn.models import Recipe, forest
from teamdb.learn.networks.stacked_loop import Job, Weights, keyed, train_stack
from teamdb.system import workers
from teamdb.system.progress import Progress

# Floats in one layer's activations for a stack. A core gains nothing past its cache, and a GPU wants all it can hold.
_CPU_STACK = 1_500_000
_GPU_BYTES_PER_FLOAT = 120
# Starting worker processes takes as long as one core needs to train on this many states.
_WORTH_WORKERS = 8_000_000


class _Stack(NamedTuple):
    """Some seeds of some jobs. `round` counts the jobs that were planned together, and `numbers` all jobs."""

    round: int
    numbers: list[int]
    jobs: list[Job]
    seeds: Sequence[int]


def fit(
    jobs: Iterable[Job],
    recipe: Recipe,
    seeds: Sequence[int],
    device: torch.device,
    progress: Progress | None = None,
    *,
    apart: bool = False,
    states: int = 0,
) -> Iterator[Weights]:
    """For each job in turn, its trained weights with the seeds along the first dimension.

    `progress` counts run-epochs. With `apart`, a CPU stacks no two jobs. `states` is the size of all the jobs.
    """
    devices = each_of(device)
    stacks = _stacks(iter(jobs), recipe, seeds, devices, 1 if apart and device.type == "cpu" else 0)
    trained: Iterator[tuple[_Stack, list[Weights]]]
    if device.type == "cpu" and (workers.on_cluster() or states * len(seeds) * recipe.epochs > _WORTH_WORKERS):
        trained = workers.spread(_train, ((stack, recipe, device) for stack in stacks), "processes")
    else:
        trained, progress = _in_this_process(stacks, recipe, devices, progress), None
    for _, done in groupby(trained, key=lambda result: result[0].round):
        parts: dict[int, list[Weights]] = {}
        for stack, weights in done:
            for number, own in zip(stack.numbers, weights, strict=True):
                parts.setdefault(number, []).append(own)
            if progress:
                progress.advance(len(stack.numbers) * len(stack.seeds) * recipe.epochs)
        for _, some in sorted(parts.items()):
            yield {name: torch.cat([part[name] for part in some]) for name in some[0]}


def _in_this_process(
    stacks: Iterator[_Stack], recipe: Recipe, devices: list[torch.device], progress: Progress | None
) -> Iterator[tuple[_Stack, list[Weights]]]:
    if len(devices) == 1 or recipe.module:
        return (_train(stack, recipe, devices[0], progress) for stack in stacks)
    free: SimpleQueue[torch.device] = SimpleQueue()
    for device in devices:
        free.put(device)

    def on_a_free_device(stack: _Stack) -> tuple[_Stack, list[Weights]]:
        device = free.get()
        try:
            return _train(stack, recipe, device, progress)
        finally:
            free.put(device)

    return workers.spread(on_a_free_device, ((stack,) for stack in stacks), "threads", len(devices))


def _stacks(
    jobs: Iterator[Job], recipe: Recipe, seeds: Sequence[int], devices: list[torch.device], at_once: int
) -> Iterator[_Stack]:
    room, at_once = _CPU_STACK, at_once or (8 if devices[0].type == "cpu" else 128)
    if devices[0].type == "cuda":
        room = min(torch.cuda.mem_get_info(device)[0] for device in devices) // (_GPU_BYTES_PER_FLOAT * recipe.layers)
    # Few jobs are shared out so that no core or GPU stands idle, twice over on a CPU, whose stacks end unevenly.
    lanes, numbered = len(devices) if devices[0].type == "cuda" else 2 * (os.cpu_count() or 1), enumerate(jobs)
    for round_, some in enumerate(iter(lambda: list(islice(numbered, at_once)), [])):
        some.sort(key=lambda item: item[1].shape(recipe))
        for (_, slots, shape), group in groupby(some, key=lambda item: item[1].shape(recipe)):
            numbers, alike = map(list, zip(*group, strict=True))
            runs = room // (recipe.batch_size * shape.windows * slots * max(recipe.hidden, slots, shape.inputs))
            runs = 1 if recipe.module else max(1, min(runs, math.ceil(len(some) / lanes) * len(seeds)))
            seeds_at_once = math.ceil(len(seeds) / math.ceil(len(seeds) / runs))
            jobs_at_once = max(1, runs // len(seeds))
            for first in range(0, len(alike), jobs_at_once):
                own = slice(first, first + jobs_at_once)
                for seed in range(0, len(seeds), seeds_at_once):
                    yield _Stack(round_, numbers[own], alike[own], seeds[seed : seed + seeds_at_once])


def _train(
    stack: _Stack, recipe: Recipe, device: torch.device, progress: Progress | None = None
) -> tuple[_Stack, list[Weights]]:
    """The stack without its rows, and each of its jobs' weights."""
    if recipe.is_forest:
        weights = [_grow_forests(job, stack.seeds) for job in stack.jobs]
        if progress:
            progress.advance(len(weights) * len(stack.seeds) * recipe.epochs)
    else:
        # A user's module draws from PyTorch's global generator, and is alone in its stack.
        with one_thread(), torch.random.fork_rng([device] if device.type == "cuda" else [], bool(recipe.module)):
            if recipe.module:
                torch.manual_seed(keyed(stack.jobs[0].key, stack.seeds[0]).initial_seed())
            weights = train_stack(stack.jobs, recipe, stack.seeds, device, progress)
    return stack._replace(jobs=[]), weights


def _grow_forests(job: Job, seeds: Sequence[int]) -> Weights:
    states = (keyed(job.key, seed).initial_seed() % 2**32 for seed in seeds)
    grown = [forest.grow(job.training.graphs, job.training.encoded, state) for state in states]
    return {name: torch.stack([trees[name] for trees in grown]) for name in grown[0]}
