"""Grouping runs into stacks: as many as a device can train at once, and few enough to keep every device busy."""

import math
import os
from collections.abc import Iterator, Sequence
from itertools import count, groupby, islice
from typing import NamedTuple

import torch

from teamdb.learn.data.jobs import Job
from teamdb.learn.models.learner import Learner

# Floats in one layer's activations for a stack. A core gains nothing past its cache, and a GPU wants all it can hold.
_CPU_FLOATS = 1_500_000
_GPU_BYTES_PER_FLOAT = 120
# Jobs are prepared this many at a time, so that they need not all fit in memory.
_JOBS_PER_ROUND = {"cpu": 8, "cuda": 128}


class Stack(NamedTuple):
    """Some seeds of some jobs of one shape. `job_numbers` are their positions among all the jobs."""

    round: int
    job_numbers: list[int]
    jobs: list[Job]
    seeds: Sequence[int]


def plan_stacks(
    jobs: Iterator[Job], learner: Learner, seeds: Sequence[int], devices: list[torch.device], *, apart: bool
) -> Iterator[Stack]:
    """Every run once, round by round. With `apart`, a CPU stacks no two jobs."""
    on_gpu = devices[0].type == "cuda"
    jobs_per_round = 1 if apart and not on_gpu else _JOBS_PER_ROUND[devices[0].type]
    floats = _floats_that_fit(devices, learner.recipe.layers)
    # A CPU's stacks end unevenly, so there are two for each core.
    lanes = len(devices) if on_gpu else 2 * (os.cpu_count() or 1)

    def likeness(numbered: tuple[int, Job]) -> tuple:
        _, job = numbered
        return job.steps_per_epoch(learner.recipe.batch_size), job.slots, job.shape

    numbered_jobs = enumerate(jobs)
    for round_number in count():
        in_round = sorted(islice(numbered_jobs, jobs_per_round), key=likeness)
        if not in_round:
            return
        runs_per_lane = math.ceil(len(in_round) / lanes) * len(seeds)
        for _, group in groupby(in_round, key=likeness):
            alike = dict(group)
            runs_that_fit = floats // _floats_of_run(next(iter(alike.values())), learner)
            runs = max(1, min(runs_that_fit, runs_per_lane)) if learner.stacks else 1
            yield from _split(round_number, alike, seeds, runs)


def _floats_that_fit(devices: list[torch.device], layers: int) -> int:
    if devices[0].type == "cpu":
        return _CPU_FLOATS
    least_free_bytes = min(torch.cuda.mem_get_info(device)[0] for device in devices)
    return least_free_bytes // (_GPU_BYTES_PER_FLOAT * layers)


def _floats_of_run(job: Job, learner: Learner) -> int:
    states = learner.recipe.batch_size * job.shape.windows * job.slots
    return states * max(learner.recipe.hidden, job.slots, job.shape.inputs)


def _split(round_number: int, jobs: dict[int, Job], seeds: Sequence[int], runs: int) -> Iterator[Stack]:
    """Stacks of at most `runs` runs: of whole jobs where those fit, and otherwise of equal parts of a job's seeds."""
    parts_of_job = math.ceil(len(seeds) / runs)
    seeds_at_once = math.ceil(len(seeds) / parts_of_job)
    jobs_at_once = max(1, runs // len(seeds))
    all_numbers = list(jobs)
    for first_job in range(0, len(jobs), jobs_at_once):
        numbers = all_numbers[first_job : first_job + jobs_at_once]
        for first_seed in range(0, len(seeds), seeds_at_once):
            stack_seeds = seeds[first_seed : first_seed + seeds_at_once]
            yield Stack(round_number, numbers, [jobs[number] for number in numbers], stack_seeds)
