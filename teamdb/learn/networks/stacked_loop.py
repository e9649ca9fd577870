"""The training loop of a stack: some seeds of some jobs of one shape.

Shapes use J jobs, R seeds and W weights of a run.
"""

import math
import threading
from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector

from teamdb.errors import TeamdbError
from teamdb.learn.data.jobs import Job, Weights
from teamdb.learn.data.recipe import Recipe
from teamdb.learn.networks import step_capture
from teamdb.learn.networks.batches import PADDING, Draw, Draws, padded, validation_of
from teamdb.learn.networks.stacked_loss import StackedLoss, all_at_once, clipped_gradient, one_by_one
from teamdb.system.progress import Progress

# Modules draw their first weights from PyTorch's global generator, and each GPU has a thread.
_INITIALIZING = threading.Lock()


class StackedLoop:
    """`build` makes an untrained module. It is `regular` if `vmap` can run it, and it runs the same operations on
    every call, so that a step can be recorded."""

    def __init__(
        self,
        build: Callable[[], nn.Module],
        recipe: Recipe,
        jobs: Sequence[Job],
        seeds: Sequence[int],
        device: torch.device,
        *,
        regular: bool,
    ) -> None:
        self._recipe = recipe
        self._device = device
        self._regular = regular
        self._shape = jobs[0].shape
        self._draws = Draws(jobs, seeds, recipe)
        self._steps = self._draws.steps_per_epoch * recipe.epochs
        self._training = padded([job.training for job in jobs], device)
        self._validation = padded([validation_of(job) for job in jobs], device)
        self._job_numbers = torch.arange(len(jobs), device=device).unsqueeze(1)

        first_weights = []
        for job in jobs:
            for seed in seeds:
                network = _seeded(build, job.generator(seed).initial_seed() + 1)
                first_weights.append(parameters_to_vector(network.parameters()).detach())
        self._network = network.to(device)
        self._flat = torch.stack(first_weights).unflatten(0, (len(jobs), len(seeds))).to(device)  # [J, R, W]
        self._best = self._flat.clone()
        self._best_loss = torch.full((len(jobs), len(seeds)), torch.inf, device=device)

        precision = torch.bfloat16 if recipe.mixed_precision and step_capture.has_bfloat16(device) else torch.float32
        self._losses = StackedLoss(self._network, recipe, all_at_once if regular else one_by_one, precision, device)

    def train(self, progress: Progress | None = None) -> list[Weights]:
        """Each job's weights, from the late epoch that suits its validation examples best."""
        recipe = self._recipe
        optimizer = torch.optim.AdamW([self._flat], recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True)
        rates = torch.optim.lr_scheduler.LambdaLR(optimizer, partial(schedule, steps=self._steps))
        gradient_of = None
        for epoch in range(recipe.epochs):
            self._network.train()
            for draw in self._draws.epoch(self._device):
                gradient_of = gradient_of or self._gradient_function(draw)
                self._flat.grad = gradient_of(*draw)
                optimizer.step()
                rates.step()
            if epoch >= recipe.epochs * recipe.validate_from or epoch == recipe.epochs - 1:
                self._keep_the_best()
            if progress:
                progress.advance(self._best_loss.numel())
        self._refuse_breakdown()
        return [self._weights(of_job) for of_job in self._best.cpu()]

    def _gradient_function(self, first: Draw) -> Callable[..., Tensor]:
        """From a step's `Draw` to its gradient, by the quickest route that the module and the device allow."""
        on_gpu = self._device.type == "cuda"
        compiles = self._regular and on_gpu and self._recipe.compiled
        losses = step_capture.compiled(self._losses) if compiles else self._losses
        gradient: Callable[..., Tensor] = partial(clipped_gradient, losses, self._recipe.dropout)
        if not self._regular:
            return partial(self._on_drawn_batch, gradient)
        if on_gpu:
            return step_capture.on_gpu(partial(self._on_drawn_batch, gradient), *first)
        key = (self._recipe, self._shape)
        traced = step_capture.on_cpu(gradient, *self._arguments(first), key=key, steps=self._steps)
        return partial(self._on_drawn_batch, traced)

    def _on_drawn_batch(self, gradient: Callable[..., Tensor], *drawn: Tensor) -> Tensor:
        return gradient(*self._arguments(Draw(*drawn)))

    def _arguments(self, draw: Draw) -> tuple[Tensor, ...]:
        """The tensors that `clipped_gradient` takes."""
        batch_sizes = (draw.segments != PADDING).sum(1, keepdim=True)
        batch = [tensor[self._job_numbers, draw.segments] for tensor in self._training]
        return self._flat, draw.kept, batch_sizes, draw.lengths, *batch

    @torch.no_grad()
    def _keep_the_best(self) -> None:
        self._network.eval()
        jobs, seeds = self._best_loss.shape
        no_dropout = self._flat.new_ones(jobs, seeds, 1, self._recipe.hidden)
        whole_segments = self._flat.new_ones(jobs, 1, 1)
        losses = self._losses(self._flat, no_dropout, whole_segments, *self._validation)
        # A tie goes to the later epoch, so a job with nothing to validate on keeps its last.
        self._best = torch.where((losses <= self._best_loss).unsqueeze(-1), self._flat, self._best)
        self._best_loss = torch.minimum(losses, self._best_loss)

    def _refuse_breakdown(self) -> None:
        # A loss that was ever not a number leaves such weights, and would leave the untrained ones as the best.
        if not (self._flat.isfinite().all() and self._best_loss.isfinite().all()):
            raise TeamdbError(
                f"Training {self._recipe.model} broke down: its loss is no longer a number. Nothing was stored.\n"
                "Lower learning_rate, or look for huge values among the features and ratings."
            )

    def _weights(self, flat: Tensor) -> Weights:
        """From one job's flat weights [R, W], with the module's buffers."""
        weights = self._losses.named(flat)
        for name, buffer in self._network.named_buffers():
            weights[name] = buffer.cpu().expand(len(flat), *buffer.shape)
        return {name: weight.contiguous() for name, weight in weights.items()}


def schedule(step: int, steps: int) -> float:
    """The share of the learning rate: a linear warm-up over the first tenth of the steps, then a cosine decay."""
    warm_up = min(1, (step + 1) / (steps / 10))
    return warm_up * (1 + math.cos(math.pi * step / steps)) / 2


def _seeded(build: Callable[[], nn.Module], seed: int) -> nn.Module:
    with _INITIALIZING, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return build()
