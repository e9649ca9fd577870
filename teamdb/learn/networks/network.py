"""The frame that all the networks share: a body that sums states' embeddings, and a head that reads the sums.

Shapes use S segments, P prefixes, G groups of states and H hidden units.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from teamdb.learn.data import talk_shares
from teamdb.learn.data.graphs import Batch
from teamdb.learn.data.jobs import Shape
from teamdb.learn.data.pooling import Totals, totals


class Graded(nn.Module):
    """A last layer for ordered classes. It predicts one score z, and class k has the logit b_k - s (z - k)² / 2.

    Every rating then teaches the same weights, where a plain layer learns each class from its few examples alone.
    """

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.score = nn.Linear(width, 1)
        self.bias = nn.Parameter(torch.zeros(classes))
        self.log_sharpness = nn.Parameter(torch.zeros(1))

    def forward(self, pooled: Tensor) -> Tensor:
        classes = self.bias.shape[-1]
        places = torch.arange(classes, device=pooled.device) - (classes - 1) / 2
        return self.bias - (2 * self.score(pooled) - places).square() * self.log_sharpness.exp() / 2


class Body(nn.Module):
    """Residual blocks with layer norm: h ← norm(h + block(h)). With `by_role` it also reads the shares of talk."""

    def __init__(self, blocks: list[nn.Module], hidden: int, shape: Shape, by_role: bool) -> None:
        super().__init__()
        self.by_role = by_role
        self.read = nn.Linear(shape.inputs + (talk_shares.INPUTS if by_role else 0), hidden)
        self.layers = nn.ModuleList(blocks)

    def forward(self, graph: Batch, spans: Tensor | None = None) -> Totals:
        """The states' embeddings have the precision of the weights, and their totals that of the graph."""
        as_weights = Batch(*(tensor.to(self.read.weight.dtype) for tensor in graph))
        x = torch.cat([as_weights.x, as_weights.talk_shares], -1) if self.by_role else as_weights.x
        h = self.read(x).contiguous().relu_()
        for layer in self.layers:
            h = functional.layer_norm(h + layer(h, as_weights).relu_(), h.shape[-1:])
        return totals(h, graph, spans, by_role=self.by_role)


class Head(nn.Module):
    """A linear layer on the mean over states. With `by_role` it also reads the spread over states, and both for each
    role, and is `Graded` for ratings. A short prefix says less, so its output shrinks by a learned power of its length.
    """

    def __init__(self, hidden: int, shape: Shape, by_role: bool) -> None:
        super().__init__()
        self.hidden = hidden
        self.windows = shape.windows
        self.by_role = by_role
        parts = 2 * (1 + shape.roles) if by_role else 1
        last_layer = Graded if by_role and shape.ordered else nn.Linear
        self.last = last_layer(hidden * parts, shape.outputs)
        self.patience = nn.Parameter(torch.tensor([0.5]))

    def forward(self, summed: Totals, keep: Tensor | None = None) -> tuple[Tensor, Tensor]:
        pooled = summed.moments(spread=self.by_role).unflatten(-1, (-1, self.hidden))  # [S, P, G, moments, H]
        kept = pooled if keep is None else pooled * keep[:, None, None, None]
        # Scaling by the number of parts keeps a wide head's steps as small as a narrow one's.
        parts = pooled.shape[2] * pooled.shape[3]
        output = self.last(kept.flatten(2) / parts**0.5)
        log_share_seen = (summed.windows.clamp(min=1) / self.windows).log().unsqueeze(-1)
        everyones_mean = pooled[:, :, 0, 0]
        return everyones_mean, output * (log_share_seen * self.patience).exp()


class Network(nn.Module):
    """`reach` is how many windows back a state's embedding can see, or None if there is no limit."""

    def __init__(self, blocks: list[nn.Module], hidden: int, shape: Shape, *, by_role: bool = False) -> None:
        super().__init__()
        self.body = Body(blocks, hidden, shape, by_role)
        self.head = Head(hidden, shape, by_role)
        reaches = [getattr(block, "reach", None) for block in blocks]
        self.reach = None if None in reaches else sum(filter(None, reaches))

    def forward(self, graph: Batch, spans: Tensor | None = None, keep: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The embedding [S, P, H] and the output [S, P, outputs] of the prefixes that `spans` mark, or else of all.

        `keep` [S, H] is the dropout mask. It comes from the caller so that each run in a stack has its own randomness.
        """
        return self.head(self.body(graph, spans), keep)
