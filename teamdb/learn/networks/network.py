"""The frame that all the neural models share: a body that sums states' embeddings, and a head that reads the sums.

Shapes use P prefixes and G groups of states.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from teamdb.learn.data import talk_shares
from teamdb.learn.data.graphs import Batch
from teamdb.learn.networks.kernels import normalize, read


class Shape(NamedTuple):
    windows: int
    inputs: int
    roles: int
    outputs: int
    ordered: bool = False


class Totals(NamedTuple):
    """Sums over some windows. Those of separate windows add up, which makes prefixes and edits cheap."""

    windows: Tensor  # [S, P]
    states: Tensor  # [S, P, G, 1]
    sums: Tensor  # [S, P, G, H or 2 H]: of the values, then of their squares

    def moments(self, *, spread: bool) -> Tensor:
        """[S, P, G, H or 2 H]: each group's mean, then its SD."""
        means = self.sums / self.states.clamp(min=1)
        if not spread:
            return means
        mean, square = means.chunk(2, -1)
        return torch.cat([mean, ((square - mean.square()).clamp(min=0) + 1e-3).sqrt()], -1)


def totals(values: Tensor, graph: Batch, spans: Tensor | None, *, by_role: bool) -> Totals:
    """The totals of values [S, T, N, H] over the windows that `spans` [S, P, T] mark, or else over every prefix.

    The one group is everyone. With `by_role`, each role is a group too, and squares are summed as well.
    """
    groups = torch.ones_like(graph.present[:, 0]).unsqueeze(-1)
    groups = torch.cat([groups, graph.roles], -1) if by_role else groups
    weights, observed = graph.present.unsqueeze(-2) * groups.mT.unsqueeze(1), graph.present.amax(-1)
    powers = [values, values * values] if by_role else [values]
    if spans is None:
        # Edges only point forward in time, so running sums give every prefix's.
        sums = torch.cat([weights.to(power) @ power for power in powers], -1).to(weights)
        return Totals(observed.cumsum(1), weights.sum(-1, keepdim=True).cumsum(1), sums.cumsum(1))
    weights = (spans[:, :, None, :, None] * weights.transpose(1, 2).unsqueeze(1)).flatten(3)
    sums = torch.cat([weights.flatten(1, 2).to(power) @ power.flatten(1, 2) for power in powers], -1).to(weights)
    windows = (spans * observed.unsqueeze(1)).sum(-1)
    return Totals(windows, weights.sum(-1, keepdim=True), sums.unflatten(1, weights.shape[1:3]))


def whole(graph: Batch) -> Tensor:
    """The `spans` of whole segments."""
    return torch.ones_like(graph.present[:, None, :, 0])


class Graded(nn.Module):
    """A last layer for ordered classes. It predicts one score z, and class k has the logit b_k - s (z - k)² / 2.

    Every rating then teaches the same weights, where a plain layer learns each class from its few examples alone.
    """

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.score = nn.Linear(width, 1)
        self.bias, self.log_sharpness = nn.Parameter(torch.zeros(classes)), nn.Parameter(torch.zeros(1))

    def forward(self, pooled: Tensor) -> Tensor:
        classes = self.bias.shape[-1]
        places = torch.arange(classes, device=pooled.device) - (classes - 1) / 2
        return self.bias - (2 * self.score(pooled) - places).square() * self.log_sharpness.exp() / 2


class Body(nn.Module):
    """Residual blocks with layer norm: h ← norm(h + block(h)). With `by_role` it also reads who holds the floor."""

    def __init__(self, blocks: list[nn.Module], hidden: int, shape: Shape, by_role: bool) -> None:
        super().__init__()
        self.read = nn.Linear(shape.inputs + talk_shares.INPUTS * by_role, hidden)
        self.layers, self.by_role = nn.ModuleList(blocks), by_role

    def forward(self, graph: Batch, spans: Tensor | None = None) -> Totals:
        """The states' embeddings have the precision of the weights, and their totals that of the graph."""
        own = Batch(*(tensor.to(self.read.weight.dtype) for tensor in graph))
        h = read(torch.cat([own.x, own.floor], -1) if self.by_role else own.x, self.read).contiguous().relu_()
        for layer in self.layers:
            h = normalize(h + layer(h, own).relu_())
        return totals(h, graph, spans, by_role=self.by_role)


class Head(nn.Module):
    """A linear layer on the mean over states. With `by_role` it also reads the spread over states, and both for each
    role, and is `Graded` for ratings. A short prefix says less, so its output shrinks by a learned power of its length.
    """

    def __init__(self, hidden: int, shape: Shape, by_role: bool) -> None:
        super().__init__()
        self.hidden, self.windows, self.by_role = hidden, shape.windows, by_role
        width = hidden * (2 * (1 + shape.roles) if by_role else 1)
        self.last = (Graded if by_role and shape.ordered else nn.Linear)(width, shape.outputs)
        self.patience = nn.Parameter(torch.tensor([0.5]))

    def forward(self, summed: Totals, keep: Tensor | None = None) -> tuple[Tensor, Tensor]:
        pooled = summed.moments(spread=self.by_role).unflatten(-1, (-1, self.hidden))
        kept = pooled if keep is None else pooled * keep[:, None, None, None]
        # Scaling by the number of parts keeps a wide head's steps as small as a narrow one's.
        output = self.last(kept.flatten(2) / (pooled.shape[2] * pooled.shape[3]) ** 0.5)
        seen = (summed.windows.clamp(min=1) / self.windows).log().unsqueeze(-1)
        return pooled[:, :, 0, 0], output * (seen * self.patience).exp()


class Network(nn.Module):
    """`reach` is how many windows back a state's embedding can see, or None if there is no limit."""

    def __init__(self, blocks: list[nn.Module], hidden: int, shape: Shape, *, by_role: bool = False) -> None:
        super().__init__()
        self.body, self.head = Body(blocks, hidden, shape, by_role), Head(hidden, shape, by_role)
        reaches = [getattr(block, "reach", None) for block in blocks]
        self.reach = None if None in reaches else sum(filter(None, reaches))

    def forward(self, graph: Batch, spans: Tensor | None = None, keep: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The embedding [S, P, H] and the output [S, P, outputs] of the prefixes that `spans` mark, or else of all.

        `keep` [S, H] is the dropout mask. It comes from the caller so that each run in a stack has its own randomness.
        """
        return self.head(self.body(graph, spans), keep)
