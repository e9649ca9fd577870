"""The frame that all the neural models share."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from teamdb.learn.tensors import Batch


class Shape(NamedTuple):
    windows: int
    inputs: int
    roles: int
    outputs: int
    ordered: bool = False


def moments(values: Tensor, weights: Tensor, *, running: bool, spread: bool = True) -> Tensor:
    """[S, T or 1, groups, H or 2 H]: the mean and SD of values [S, T, N, H] in each group of weights [S, T, N, groups].

    Edges only point forward in time, so `running` sums give every prefix's. Otherwise it is the whole segment's.
    """
    if not running:
        values, weights = values.flatten(1, 2).unsqueeze(1), weights.flatten(1, 2).unsqueeze(1)
    count = weights.sum(2).cumsum(1).clamp(min=1).unsqueeze(-1)
    mean = (weights.mT @ values).cumsum(1) / count
    if not spread:
        return mean
    square = (weights.mT @ values.square()).cumsum(1) / count
    return torch.cat([mean, ((square - mean.square()).clamp(min=0) + 1e-3).sqrt()], -1)


def by_role(graph: Batch) -> Tensor:
    """[S, T, N, 1 + roles]: who is present, among everyone and then in each role."""
    everyone = torch.ones_like(graph.present[:, 0]).unsqueeze(-1)
    return graph.present.unsqueeze(-1) * torch.cat([everyone, graph.roles], -1).unsqueeze(1)


class Graded(nn.Module):
    """A head for ordered classes. It predicts one score z, and class k has the logit b_k - s (z - k)² / 2.

    Every rating then teaches the same weights, where a plain head learns each class from its few examples alone.
    """

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.score = nn.Linear(width, 1)
        self.bias, self.log_sharpness = nn.Parameter(torch.zeros(classes)), nn.Parameter(torch.zeros(1))

    def forward(self, pooled: Tensor) -> Tensor:
        classes = self.bias.shape[-1]
        places = torch.arange(classes, device=pooled.device) - (classes - 1) / 2
        return self.bias - (2 * self.score(pooled) - places).square() * self.log_sharpness.exp() / 2


class Network(nn.Module):
    """Residual blocks with layer norm, h ← norm(h + block(h)), then the mean over states and a linear head.

    With `by_role` the head also reads the spread over states, and both for each role, and is `Graded` for ratings.
    """

    def __init__(self, blocks: list[nn.Module], hidden: int, shape: Shape, *, by_role: bool = False) -> None:
        super().__init__()
        self.read = nn.Linear(shape.inputs, hidden)
        self.layers = nn.ModuleList(blocks)
        self.by_role = by_role
        width = hidden * (2 * (1 + shape.roles) if by_role else 1)
        self.head = (Graded if by_role and shape.ordered else nn.Linear)(width, shape.outputs)

    def forward(self, graph: Batch, keep: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The embedding [S, T, H] and the output [S, T, outputs] of every prefix. The last is the whole segment's.

        In training, `keep` [S, H] is the dropout mask, and only that last prefix is computed. The mask comes from the
        caller so that each run in a stack has its own randomness.
        """
        h = self.read(graph.x).relu()
        for layer in self.layers:
            h = nn.functional.layer_norm(h + layer(h, graph).relu(), h.shape[-1:])
        weights = by_role(graph) if self.by_role else graph.present.unsqueeze(-1)
        pooled = moments(h, weights, running=keep is None, spread=self.by_role).unflatten(-1, (-1, h.shape[-1]))
        kept = pooled if keep is None else pooled * keep[:, None, None, None]
        # Scaling by the number of parts keeps a wide head's steps as small as a narrow one's.
        return pooled[:, :, 0, 0], self.head(kept.flatten(2) / (pooled.shape[2] * pooled.shape[3]) ** 0.5)
