"""Training a stack: many small runs at once.

A study needs folds × seeds × targets tiny models, and trained one by one they spend their time on overhead. Here the
weights of all the runs in a stack are the rows of one tensor, and `vmap` runs one plain module over them. Randomness
is keyed by run and gradients are clipped by run, so a run ends the same alone as in any stack.
"""

import hashlib
import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.func import functional_call, vmap
from torch.nn.utils import parameters_to_vector
from torch.utils._pytree import tree_map

from teamdb.errors import TeamdbError
from teamdb.learn.data.graphs import Batch
from teamdb.learn.data.objective import loss
from teamdb.learn.engine.devices import has_bfloat16
from teamdb.learn.models import Recipe, Shape, build
from teamdb.learn.networks import step_capture
from teamdb.system.progress import Progress

Weights = dict[str, Tensor]

_MAX_GRADIENT_NORM = 1.0
# Modules draw their first weights from PyTorch's global generator, and each GPU has a thread.
_INITIALIZING = threading.Lock()


@dataclass(frozen=True)
class Examples:
    graphs: Batch
    encoded: Tensor  # from `Objective.encode`

    def __len__(self) -> int:
        return len(self.encoded)


@dataclass(frozen=True)
class Job:
    """One fold of one target. Its seeds share these rows, and `key` names its randomness."""

    key: str
    training: Examples
    validation: Examples | None = None

    def shape(self, recipe: Recipe) -> tuple[int, int, Shape]:
        """Jobs can be stacked if they agree in the steps of an epoch, their member slots and their models' shape."""
        graphs, encoded = self.training.graphs, self.training.encoded
        _, windows, slots, inputs = graphs.x.shape
        shape = Shape(windows, inputs, graphs.roles.shape[-1], encoded.shape[-1], ordered=bool(encoded[:, 1].any()))
        return math.ceil(len(self.training) / recipe.batch_size), slots, shape


def train_stack(
    jobs: Sequence[Job], recipe: Recipe, seeds: Sequence[int], device: torch.device, progress: Progress | None = None
) -> list[Weights]:
    """Train jobs of one shape, with all of `seeds`, as one stack."""
    steps, _, shape = jobs[0].shape(recipe)
    orders = [keyed(job.key) for job in jobs]
    noises = [keyed(job.key, seed) for job in jobs for seed in seeds]
    initial = []
    for generator in noises:
        with _INITIALIZING, torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(generator.initial_seed() + 1)
            network = build(recipe, shape)
        initial.append(parameters_to_vector(network.parameters()).detach())
    shapes = {name: parameter.shape for name, parameter in network.to(device).named_parameters()}
    flat = torch.stack(initial).unflatten(0, (len(jobs), len(seeds))).to(device)

    fast = torch.bfloat16 if recipe.mixed_precision and has_bfloat16(device) else torch.float32

    def named(rows: Tensor, of_body: torch.dtype = torch.float32) -> Weights:
        pieces = rows.split([size.numel() for size in shapes.values()], -1)
        return {
            name: piece.unflatten(-1, shapes[name]).to(of_body if name.startswith("body.") else piece.dtype)
            for name, piece in zip(shapes, pieces, strict=True)
        }

    shares = torch.tensor([1 - recipe.prefix_share, recipe.prefix_share], device=device)

    def run_loss(weights: Weights, keep: Tensor, graphs: Batch, spans: Tensor, encoded: Tensor) -> Tensor:
        output = functional_call(network, weights, (graphs, spans, keep), tie_weights=False)[1]
        return (loss(output, encoded.unsqueeze(1)) * shares[: spans.shape[1]]).sum()

    def losses(flat: Tensor, keep: Tensor, lengths: Tensor, *rows: Tensor) -> Tensor:
        """[jobs, seeds]. `lengths` [jobs, rows, prefixes] are shares of each segment's windows."""
        graphs, encoded = Batch(*rows[:-1]), rows[-1]
        observed = graphs.present.amax(-1).unsqueeze(-2)
        spans = (observed.cumsum(-1) <= (lengths.unsqueeze(-1) * observed.sum(-1, keepdim=True)).ceil()).float()
        of_seeds = over_runs(run_loss, recipe, shared=3)
        if len(jobs) == 1:
            return of_seeds(named(flat[0], fast), *_of_run((keep, graphs, spans, encoded), 0)).unsqueeze(0)
        return over_runs(of_seeds, recipe)(named(flat, fast), keep, graphs, spans, encoded)

    training = _padded([job.training for job in jobs], device)
    validation = _padded([job.validation or _no_rows(job.training) for job in jobs], device)
    moments = torch.zeros_like(flat), torch.zeros_like(flat)
    best, best_loss = flat.clone(), torch.full(flat.shape[:2], torch.inf, device=device)
    stack = torch.arange(len(jobs), device=device).unsqueeze(1)

    compiles = recipe.compiled and device.type == "cuda" and not recipe.module
    in_training = step_capture.compiled(losses) if compiles else losses

    def clipped_gradient(flat: Tensor, kept: Tensor, sizes: Tensor, *batch: Tensor) -> Tensor:
        weights = flat.detach().requires_grad_()
        summed = in_training(weights, kept / (1 - recipe.dropout), *batch)
        (found,) = torch.autograd.grad((summed / sizes).sum(), weights, materialize_grads=True)
        return found * (_MAX_GRADIENT_NORM / found.norm(dim=-1, keepdim=True)).clamp(max=1)

    def arguments(rows: Tensor, lengths: Tensor, kept: Tensor) -> tuple[Tensor, ...]:
        return flat, kept, (rows >= 0).sum(1, keepdim=True), lengths, *(tensor[stack, rows] for tensor in training)

    def recorded(*first: Tensor) -> Callable[..., Tensor]:
        """The gradient for a step's draws. A user's module may do something else on each call."""
        gradient: Callable[..., Tensor] = clipped_gradient
        if device.type == "cpu" and not recipe.module:
            gradient = step_capture.on_cpu(
                gradient, *arguments(*first), key=(recipe, shape), steps=steps * recipe.epochs
            )

        def of_draws(*drawn: Tensor) -> Tensor:
            return gradient(*arguments(*drawn))

        return of_draws if device.type == "cpu" or recipe.module else step_capture.on_gpu(of_draws, *first)

    for epoch in range(recipe.epochs):
        drawn = (tensor.to(device) for tensor in _draw_epoch(jobs, recipe, steps, orders, noises))
        network.train()
        for step, batch in enumerate(zip(*drawn, strict=True), epoch * steps):
            if step == 0:
                gradient_of = recorded(*batch)
            rate = recipe.learning_rate * schedule(step, recipe.epochs * steps)
            adamw(flat, gradient_of(*batch), *moments, step + 1, rate, recipe.weight_decay)
        if epoch >= recipe.epochs * recipe.validate_from or epoch == recipe.epochs - 1:
            network.eval()
            with torch.no_grad():
                keep, whole = flat.new_ones(*flat.shape[:2], 1, recipe.hidden), flat.new_ones(len(jobs), 1, 1)
                now = losses(flat, keep, whole, *validation)
                # A tie goes to the later epoch, so a job with nothing to validate on keeps its last.
                best = torch.where((now <= best_loss).unsqueeze(-1), flat, best)
                best_loss = torch.minimum(now, best_loss)
        if progress:
            progress.advance(len(noises))
    # A loss that was ever not a number leaves such weights, and would leave the untrained ones as the best.
    if not (flat.isfinite().all() and best_loss.isfinite().all()):
        raise TeamdbError(
            f"Training {recipe.model} broke down: its loss is no longer a number. Nothing was stored.\n"
            "Lower learning_rate, or look for huge values among the features and ratings."
        )
    buffers = {name: buffer.cpu().expand(len(seeds), *buffer.shape) for name, buffer in network.named_buffers()}
    return [{name: weight.contiguous() for name, weight in (named(rows) | buffers).items()} for rows in best.cpu()]


def over_runs(function: Callable[..., Any], recipe: Recipe, shared: int = 0) -> Callable[..., Any]:
    """`function` over the first dimension of all but its last `shared` arguments. Users' modules get a plain loop."""

    def mapped(*arguments: Any) -> Any:
        own = len(arguments) - shared
        if not recipe.module:
            return vmap(function, in_dims=(0,) * own + (None,) * shared)(*arguments)
        runs = range(len(next(iter(arguments[0].values()))))
        results = [function(*_of_run(arguments[:own], run), *arguments[own:]) for run in runs]
        return tree_map(lambda *tensors: torch.stack(tensors), *results)

    return mapped


def _of_run(stacked: Any, run: int) -> Any:
    return tree_map(lambda tensor: tensor[run], stacked)


def adamw(
    weights: Tensor, gradient: Tensor, mean: Tensor, square: Tensor, step: int, rate: float, decay: float
) -> None:
    """One step of `torch.optim.AdamW`, whose first use costs every worker over a second of imports."""
    mean.lerp_(gradient, 0.1)
    spread = (square.lerp_(gradient.square(), 0.001) / (1 - 0.999**step)).sqrt_().add_(1e-8)
    weights.mul_(1 - rate * decay).addcdiv_(mean, spread, value=-rate / (1 - 0.9**step))


def schedule(step: int, steps: int) -> float:
    """A linear warm-up over the first tenth of the steps, then a cosine decay."""
    return min(1, (step + 1) / (steps / 10)) * (1 + math.cos(math.pi * step / steps)) / 2


def keyed(*key: object) -> torch.Generator:
    return torch.Generator().manual_seed(int.from_bytes(hashlib.sha256(repr(key).encode()).digest()[:7]))


def _draw_epoch(
    jobs: Sequence[Job], recipe: Recipe, steps: int, orders: list[torch.Generator], noises: list[torch.Generator]
) -> tuple[Tensor, Tensor, Tensor]:
    """For each step: its rows [jobs, batch], with -1 for padding; the share of each row that is whole and that is a
    prefix [jobs, batch, 2]; and what dropout keeps [jobs, seeds, batch, hidden]."""
    width = max(math.ceil(len(job.training) / steps) for job in jobs)
    rows = torch.full((len(jobs), width * steps), -1)
    lengths = torch.ones(*rows.shape, 2)
    draws = torch.zeros(len(jobs), len(noises) // len(jobs), width * steps, recipe.hidden)
    for index, (job, order) in enumerate(zip(jobs, orders, strict=True)):
        count = len(job.training)
        rows[index, :count] = torch.randperm(count, generator=order)
        lengths[index, :count, 1] = 1 - torch.rand(count, generator=order)
        for seed, own in enumerate(draws[index]):
            own[:count].uniform_(generator=noises[index * draws.shape[1] + seed])
    by_step = ((rows, 1), (lengths, 1), (draws >= recipe.dropout, 2))
    return tuple(drawn.unflatten(at, (width, steps)).movedim(at + 1, 0) for drawn, at in by_step)


def _no_rows(examples: Examples) -> Examples:
    return Examples(Batch(*(tensor[:0] for tensor in examples.graphs)), examples.encoded[:0])


def _padded(examples: Sequence[Examples], device: torch.device) -> list[Tensor]:
    """Each of the batch's tensors and the encoded outcomes as [jobs, rows, ...]. The last row is all zeros."""
    stacked = []
    for tensors in zip(*((*one.graphs, one.encoded) for one in examples), strict=True):
        sizes = [max(sizes) for sizes in zip(*(tensor.shape for tensor in tensors), strict=True)]
        whole = torch.zeros(len(tensors), sizes[0] + 1, *sizes[1:])
        for own, tensor in zip(whole, tensors, strict=True):
            own[tuple(map(slice, tensor.shape))] = tensor
        stacked.append(whole.to(device))
    return stacked
