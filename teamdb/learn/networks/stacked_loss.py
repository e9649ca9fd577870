"""One module run with the weights of many runs at once.

A study needs folds × seeds × targets tiny models, and trained one by one they spend their time on overhead. So each
run's weights are one flat vector, a stack of runs is one tensor of those, and `vmap` runs one plain module over it.

Shapes use J jobs, R seeds, W weights of a run, B segments of a batch, P spans of a segment and H hidden units.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap

from teamdb.learn.data.graphs import Batch
from teamdb.learn.data.jobs import Weights
from teamdb.learn.data.objective import loss
from teamdb.learn.data.recipe import Recipe

# Given a function of weights and further arguments, and how many of the last of those all runs share, this gives the
# function over the first dimension of all the others.
OverRuns = Callable[[Callable[..., Any], int], Callable[..., Any]]

_MAX_GRADIENT_NORM = 1.0


def all_at_once(function: Callable[..., Any], shared: int) -> Callable[..., Any]:
    def stacked(*arguments: Any) -> Any:
        run_axes = (0,) * (len(arguments) - shared) + (None,) * shared
        return vmap(function, in_dims=run_axes)(*arguments)

    return stacked


def one_by_one(function: Callable[..., Tensor], shared: int) -> Callable[..., Tensor]:
    """For modules that `vmap` cannot run."""

    def looped(weights: Weights, *arguments: Any) -> Tensor:
        of_each_run = arguments[: len(arguments) - shared]
        of_all_runs = arguments[len(of_each_run) :]
        results = []
        for run in range(len(next(iter(weights.values())))):
            run_weights = {name: weight[run] for name, weight in weights.items()}
            results.append(function(run_weights, *(argument[run] for argument in of_each_run), *of_all_runs))
        return torch.stack(results)

    return looped


class StackedLoss:
    """The loss of each run of a stack. States' embeddings are computed in `precision`, and all else in float32."""

    def __init__(
        self, network: nn.Module, recipe: Recipe, over_runs: OverRuns, precision: torch.dtype, device: torch.device
    ) -> None:
        self._network = network
        self._over_runs = over_runs
        self._precision = precision
        self._shapes = {name: parameter.shape for name, parameter in network.named_parameters()}
        self._shares_of_loss = torch.tensor([1 - recipe.prefix_share, recipe.prefix_share], device=device)

    def named(self, flat: Tensor, body_precision: torch.dtype = torch.float32) -> Weights:
        """The module's weights by name, from flat ones [..., W]."""
        pieces = flat.split([shape.numel() for shape in self._shapes.values()], -1)
        weights = {}
        for (name, shape), piece in zip(self._shapes.items(), pieces, strict=True):
            weights[name] = piece.unflatten(-1, shape).to(body_precision if name.startswith("body.") else piece.dtype)
        return weights

    def __call__(self, flat: Tensor, keep: Tensor, lengths: Tensor, *examples: Tensor) -> Tensor:
        """[J, R]: the loss, summed over the batch.

        Args:
            flat: [J, R, W]
            keep: [J, R, B, H], the dropout masks.
            lengths: [J, B, P], the shares of each segment's windows that are scored: all of them, then a prefix.
            examples: A `Batch`'s tensors and then the encoded outcomes, each as [J, B, ...].
        """
        graphs = Batch(*examples[:-1])
        encoded = examples[-1]
        observed = graphs.present.amax(-1).unsqueeze(-2)  # [J, B, 1, windows]
        scored_windows = (lengths.unsqueeze(-1) * observed.sum(-1, keepdim=True)).ceil()
        spans = (observed.cumsum(-1) <= scored_windows).float()  # [J, B, P, windows]

        over_seeds = self._over_runs(self._of_one_run, 3)
        if len(flat) > 1:
            return self._over_runs(over_seeds, 0)(self.named(flat, self._precision), keep, graphs, spans, encoded)
        only_graphs = Batch(*(tensor[0] for tensor in graphs))
        return over_seeds(self.named(flat[0], self._precision), keep[0], only_graphs, spans[0], encoded[0]).unsqueeze(0)

    def _of_one_run(self, weights: Weights, keep: Tensor, graphs: Batch, spans: Tensor, encoded: Tensor) -> Tensor:
        _, output = functional_call(self._network, weights, (graphs, spans, keep), tie_weights=False)
        return (loss(output, encoded.unsqueeze(1)) * self._shares_of_loss[: spans.shape[1]]).sum()


def clipped_gradient(
    losses: Callable[..., Tensor], dropout: float, flat: Tensor, kept: Tensor, batch_sizes: Tensor, *batch: Tensor
) -> Tensor:
    """[J, R, W]: the gradient of each run's mean loss, clipped for each run alone so that no run affects another."""
    weights = flat.detach().requires_grad_()
    mean_losses = losses(weights, kept / (1 - dropout), *batch) / batch_sizes
    (gradient,) = torch.autograd.grad(mean_losses.sum(), weights, materialize_grads=True)
    return gradient * (_MAX_GRADIENT_NORM / gradient.norm(dim=-1, keepdim=True)).clamp(max=1)
