"""The trainer: many small runs at once.

A study needs folds × seeds × targets tiny models, and trained one by one they spend their time on overhead. Here the
weights of all the runs in a stack are the rows of one tensor, and `vmap` runs one plain module over them. Randomness
is keyed by run and gradients are clipped by run, so a run ends the same alone as in any stack.
"""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import torch
from torch import Tensor
from torch.func import functional_call, vmap
from torch.nn.utils import parameters_to_vector

from teamdb.errors import TeamdbError
from teamdb.learn.models import Recipe, Shape, build, forest
from teamdb.learn.objective import loss
from teamdb.learn.tensors import Batch
from teamdb.progress import Progress

Weights = dict[str, Tensor]

_MAX_GRADIENT_NORM = 1.0
# Floats in one layer's activations for a stack. A CPU gains nothing past its cache, and a GPU wants all it can hold.
_CPU_STACK = 1_500_000
_GPU_BYTES_PER_FLOAT = 120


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


def choose_device(name: str = "auto") -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name.lower().replace("gpu", "cuda"))
    except RuntimeError:
        raise TeamdbError(f"{name} is not a device. Use auto, cpu, cuda or cuda:N.") from None
    if device.type != "cpu" and (device.type != "cuda" or (device.index or 0) >= torch.cuda.device_count()):
        raise TeamdbError(f"This machine has no {name} device that teamdb can use. Leave --device out, or use cpu.")
    return device


def fit(
    jobs: Sequence[Job], recipe: Recipe, seeds: Sequence[int], device: torch.device, progress: Progress | None = None
) -> list[Weights]:
    """For each job, its trained weights with the seeds along the first dimension. `progress` counts run-epochs."""
    # Freeing one large block makes glibc keep freed memory, which saves a page fault for every 4 kB of every tensor.
    torch.empty(30_000_000, dtype=torch.uint8)
    parts: list[list[Weights]] = [[] for _ in jobs]
    for indices, some_seeds in _stacks(jobs, recipe, seeds, device):
        train = _grow_forests if recipe.model == "rf" and not recipe.module else train_stack
        # A user's module draws from PyTorch's global generator, and is alone in its stack.
        with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
            torch.manual_seed(_generator(jobs[indices[0]].key, some_seeds[0]).initial_seed())
            trained = train([jobs[index] for index in indices], recipe, some_seeds, device, progress)
        for index, weights in zip(indices, trained, strict=True):
            parts[index].append(weights)
    return [{name: torch.cat([part[name] for part in own]) for name in own[0]} for own in parts]


def _stacks(
    jobs: Sequence[Job], recipe: Recipe, seeds: Sequence[int], device: torch.device
) -> Iterator[tuple[list[int], Sequence[int]]]:
    on_gpu = device.type == "cuda"
    room = torch.cuda.mem_get_info(device)[0] // (_GPU_BYTES_PER_FLOAT * recipe.layers) if on_gpu else _CPU_STACK
    by_shape = sorted(range(len(jobs)), key=lambda index: jobs[index].shape(recipe))
    for (_, slots, shape), group in groupby(by_shape, key=lambda index: jobs[index].shape(recipe)):
        indices = list(group)
        runs = max(1, room // (recipe.batch_size * shape.windows * slots * max(recipe.hidden, slots, shape.inputs)))
        runs = 1 if recipe.module else runs
        seeds_at_once = math.ceil(len(seeds) / math.ceil(len(seeds) / runs))
        jobs_at_once = max(1, runs // len(seeds))
        for first_job in range(0, len(indices), jobs_at_once):
            for first_seed in range(0, len(seeds), seeds_at_once):
                yield indices[first_job : first_job + jobs_at_once], seeds[first_seed : first_seed + seeds_at_once]


def train_stack(
    jobs: Sequence[Job], recipe: Recipe, seeds: Sequence[int], device: torch.device, progress: Progress | None = None
) -> list[Weights]:
    """Train jobs of one shape, with all of `seeds`, as one stack."""
    steps, _, shape = jobs[0].shape(recipe)
    orders = [_generator(job.key) for job in jobs]
    noises = [_generator(job.key, seed) for job in jobs for seed in seeds]
    initial = []
    for generator in noises:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(generator.initial_seed() + 1)
            network = build(recipe, shape)
        initial.append(parameters_to_vector(network.parameters()).detach())
    shapes = {name: parameter.shape for name, parameter in network.to(device).named_parameters()}
    flat = torch.stack(initial).unflatten(0, (len(jobs), len(seeds))).to(device).requires_grad_()

    def named(rows: Tensor) -> Weights:
        pieces = rows.split([size.numel() for size in shapes.values()], -1)
        return {name: piece.unflatten(-1, shapes[name]) for name, piece in zip(shapes, pieces, strict=True)}

    def run_loss(weights: Weights, keep: Tensor, graphs: Batch, encoded: Tensor) -> Tensor:
        return loss(functional_call(network, weights, (graphs, keep))[1][:, -1], encoded)

    def losses(weights: Weights, keep: Tensor, graphs: Batch, encoded: Tensor) -> Tensor:
        return over_runs(over_runs(run_loss, recipe, shared=2), recipe)(weights, keep, graphs, encoded)

    training = _padded([job.training for job in jobs], device)
    validation = _padded([job.validation or _no_rows(job.training) for job in jobs], device)
    optimizer = torch.optim.AdamW([flat], recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True)
    best, best_loss = flat.detach().clone(), torch.full(flat.shape[:2], torch.inf, device=device)
    stack = torch.arange(len(jobs), device=device).unsqueeze(1)

    for epoch in range(recipe.epochs):
        rows, keeps = (drawn.to(device) for drawn in _draw_epoch(jobs, recipe, steps, orders, noises))
        network.train()
        for step in range(steps):
            optimizer.param_groups[0]["lr"] = recipe.learning_rate * _schedule(
                epoch * steps + step, recipe.epochs * steps
            )
            *graphs, encoded = (tensor[stack, rows[step]] for tensor in training)
            sizes = (rows[step] >= 0).sum(1, keepdim=True)
            (gradient,) = torch.autograd.grad(
                (losses(named(flat), keeps[step], Batch(*graphs), encoded) / sizes).sum(), flat
            )
            flat.grad = gradient * (_MAX_GRADIENT_NORM / gradient.norm(dim=-1, keepdim=True)).clamp(max=1)
            optimizer.step()
        if epoch >= recipe.epochs * recipe.validate_from or epoch == recipe.epochs - 1:
            network.eval()
            with torch.no_grad():
                *graphs, encoded = validation
                keep = flat.new_ones(*flat.shape[:2], 1, recipe.hidden)
                now = losses(named(flat), keep, Batch(*graphs), encoded)
                # A tie goes to the later epoch, so a job with nothing to validate on keeps its last.
                best = torch.where((now <= best_loss).unsqueeze(-1), flat, best)
                best_loss = torch.minimum(now, best_loss)
        if progress:
            progress.advance(len(noises))
    buffers = {name: buffer.cpu().expand(len(seeds), *buffer.shape) for name, buffer in network.named_buffers()}
    return [{name: weight.contiguous() for name, weight in (named(rows) | buffers).items()} for rows in best.cpu()]


def over_runs(function: Callable[..., Any], recipe: Recipe, shared: int = 0) -> Callable[..., Any]:
    """`function` over the first dimension of all but its last `shared` arguments. Users' modules get a plain loop."""

    def mapped(*arguments: Any) -> Any:
        own = len(arguments) - shared
        if not recipe.module:
            return vmap(function, in_dims=(0,) * own + (None,) * shared)(*arguments)
        runs = range(len(next(iter(arguments[0].values()))))
        results = [function(*(_of_run(one, run) for one in arguments[:own]), *arguments[own:]) for run in runs]
        return (
            torch.stack(results)
            if isinstance(results[0], Tensor)
            else tuple(map(torch.stack, zip(*results, strict=True)))
        )

    return mapped


def _of_run(stacked: Any, run: int) -> Any:
    if isinstance(stacked, dict):
        return {name: tensor[run] for name, tensor in stacked.items()}
    return Batch(*(tensor[run] for tensor in stacked)) if isinstance(stacked, Batch) else stacked[run]


def _grow_forests(
    jobs: Sequence[Job], recipe: Recipe, seeds: Sequence[int], _: torch.device, progress: Progress | None = None
) -> list[Weights]:
    grown = []
    for job in jobs:
        states = (_generator(job.key, seed).initial_seed() % 2**32 for seed in seeds)
        own = [forest.grow(job.training.graphs, job.training.encoded, state) for state in states]
        grown.append({name: torch.stack([trees[name] for trees in own]) for name in own[0]})
        if progress:
            progress.advance(len(seeds) * recipe.epochs)
    return grown


def _schedule(step: int, steps: int) -> float:
    """A linear warm-up over the first tenth of the steps, then a cosine decay."""
    return min(1, (step + 1) / (steps / 10)) * (1 + math.cos(math.pi * step / steps)) / 2


def _generator(*key: object) -> torch.Generator:
    return torch.Generator().manual_seed(int.from_bytes(hashlib.sha256(repr(key).encode()).digest()[:7]))


def _draw_epoch(
    jobs: Sequence[Job], recipe: Recipe, steps: int, orders: list[torch.Generator], noises: list[torch.Generator]
) -> tuple[Tensor, Tensor]:
    """Each step's rows [steps, jobs, batch], -1 for padding, and dropout masks [steps, jobs, seeds, batch, hidden]."""
    width = max(math.ceil(len(job.training) / steps) for job in jobs)
    rows = torch.full((len(jobs), width * steps), -1)
    draws = torch.zeros(len(jobs), len(noises) // len(jobs), width * steps, recipe.hidden)
    for index, (job, order) in enumerate(zip(jobs, orders, strict=True)):
        count = len(job.training)
        rows[index, :count] = torch.randperm(count, generator=order)
        for seed, own in enumerate(draws[index]):
            own[:count].uniform_(generator=noises[index * draws.shape[1] + seed])
    keeps = (draws >= recipe.dropout) / (1 - recipe.dropout)
    return rows.unflatten(1, (width, steps)).permute(2, 0, 1), keeps.unflatten(2, (width, steps)).permute(3, 0, 1, 2, 4)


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
