"""The batches of a stack of jobs. Randomness belongs to a run, so it ends the same alone as in any stack.

Shapes use J jobs, R seeds, B segments of a batch and H hidden units.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from teamdb.learn.data.graphs import Batch
from teamdb.learn.data.jobs import Examples, Job
from teamdb.learn.data.recipe import Recipe

PADDING = -1


class Draw(NamedTuple):
    """What chance decides about one step."""

    segments: Tensor  # [J, B]: positions among each job's examples, or `PADDING`
    lengths: Tensor  # [J, B, 2]: the shares of each segment that are scored, which are all of it and a prefix
    kept: Tensor  # [J, R, B, H]: what dropout keeps


class Draws:
    """A job's seeds share the order of its segments and their prefixes, and each has its own dropout."""

    def __init__(self, jobs: Sequence[Job], seeds: Sequence[int], recipe: Recipe) -> None:
        self._sizes = [len(job.training) for job in jobs]
        self._of_job = [job.generator() for job in jobs]
        self._of_run = [[job.generator(seed) for seed in seeds] for job in jobs]
        self._recipe = recipe
        self.steps_per_epoch = jobs[0].steps_per_epoch(recipe.batch_size)

    def epoch(self, device: torch.device) -> list[Draw]:
        steps = self.steps_per_epoch
        batch_size = math.ceil(max(self._sizes) / steps)
        places = batch_size * steps
        segments = torch.full((len(self._sizes), places), PADDING)
        lengths = torch.ones(*segments.shape, 2)
        uniform = torch.zeros(len(self._sizes), len(self._of_run[0]), places, self._recipe.hidden)
        for job, size in enumerate(self._sizes):
            segments[job, :size] = torch.randperm(size, generator=self._of_job[job])
            lengths[job, :size, 1] = 1 - torch.rand(size, generator=self._of_job[job])
            for seed, generator in enumerate(self._of_run[job]):
                uniform[job, seed, :size].uniform_(generator=generator)
        kept = uniform >= self._recipe.dropout

        def dealt(drawn: Tensor, axis: int) -> Tensor:
            # Dealing the places out like cards spreads the padding evenly over the steps.
            return drawn.unflatten(axis, (batch_size, steps)).movedim(axis + 1, 0).to(device)

        return list(map(Draw, dealt(segments, 1), dealt(lengths, 1), dealt(kept, 2)))


def padded(examples: Sequence[Examples], device: torch.device) -> list[Tensor]:
    """A `Batch`'s tensors and then the encoded outcomes, each as [J, segments, ...].

    The last segment, which `PADDING` picks, is all zeros and adds nothing to a loss.
    """
    stacked = []
    for of_each_job in zip(*((*job.graphs, job.encoded) for job in examples), strict=True):
        most_segments, *other_sizes = map(max, zip(*(tensor.shape for tensor in of_each_job), strict=True))
        whole = torch.zeros(len(of_each_job), most_segments + 1, *other_sizes)
        for job, tensor in enumerate(of_each_job):
            whole[job][tuple(map(slice, tensor.shape))] = tensor
        stacked.append(whole.to(device))
    return stacked


def validation_of(job: Job) -> Examples:
    """Its validation examples, or else none in their shape."""
    if job.validation:
        return job.validation
    return Examples(Batch(*(tensor[:0] for tensor in job.training.graphs)), job.training.encoded[:0])
