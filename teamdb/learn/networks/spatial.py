"""Message passing on dense time-expanded graphs.

A layer maps h [S, T, N, H] to [S, T, N, H]. A state's neighbours j are those who broadcast to it in its window, and
the same member one window earlier. What a layer gives for an empty slot has no meaning and reaches no other state.
A layer's `reach` is the number of windows that it looks back.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from teamdb.learn.data.graphs import Batch
from teamdb.learn.networks.neighbours import earlier, neighbour_sum


def with_self_loops(graph: Batch) -> Tensor:
    return graph.broadcast + torch.eye(graph.broadcast.shape[-1], dtype=graph.x.dtype, device=graph.x.device)


def normalized_sum(h: Tensor, graph: Batch) -> Tensor:
    """The sum over each state's neighbours and itself, with each edge divided by the root of both ends' degrees."""
    within = with_self_loops(graph)
    scale = (within.sum(-1) + graph.identity).rsqrt()  # [S, T, N]
    within = scale.unsqueeze(-1) * within * scale.unsqueeze(-2)
    across = scale * graph.identity * earlier(scale)
    return neighbour_sum(h, within, across)


def snapshots(graph: Batch) -> Batch:
    """The graph without its identity edges, so that each window stands alone."""
    return graph._replace(identity=torch.zeros_like(graph.identity))


class GCN(nn.Module):
    """Kipf and Welling (2017): h'_i = b + sum over j and i itself of W h_j / sqrt(d_i d_j), d the in-degree + 1."""

    reach = 1

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.linear = nn.Linear(hidden, hidden)

    def forward(self, h: Tensor, graph: Batch) -> Tensor:
        return self.linear(normalized_sum(h, graph))


class GAT(nn.Module):
    """Veličković et al. (2018), one head: h'_i = b + sum over j and i itself of a_ij W h_j.

    a_ij is the softmax over j of LeakyReLU(source · W h_j + target · W h_i).
    """

    reach = 1

    def __init__(self, hidden: int, width: int | None = None) -> None:
        super().__init__()
        self.linear = nn.Linear(hidden, width or hidden, bias=False)
        self.attention = nn.Linear(width or hidden, 2, bias=False)
        self.bias = nn.Parameter(torch.zeros(width or hidden))

    def forward(self, h: Tensor, graph: Batch) -> Tensor:
        h = self.linear(h)
        source, target = self.attention(h).unbind(-1)
        # The last of the N + 1 candidates is the member's earlier self.
        edges = torch.cat([with_self_loops(graph), graph.identity.unsqueeze(-1)], -1)
        sources = torch.cat([source.unsqueeze(-2).expand_as(graph.broadcast), earlier(source).unsqueeze(-1)], -1)
        scores = functional.leaky_relu(sources + target.unsqueeze(-1), 0.2)
        top = scores.detach().masked_fill(edges == 0, -torch.inf).amax(-1, keepdim=True)
        # Multiplying by the edges, where a mask would do, lets saliency reach them.
        weights = (scores - top).clamp(max=30).exp() * edges
        weights = weights / weights.sum(-1, keepdim=True)
        return neighbour_sum(h, weights[..., :-1], weights[..., -1]) + self.bias


class GIN(nn.Module):
    """Xu et al. (2019), with epsilon 0: h'_i = MLP(h_i + sum over j of h_j)."""

    reach = 1

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.mlp = nn.Sequential(nn.Linear(hidden, hidden), nn.ReLU(inplace=True), nn.Linear(hidden, hidden))

    def forward(self, h: Tensor, graph: Batch) -> Tensor:
        return self.mlp(neighbour_sum(h, with_self_loops(graph), graph.identity))


class Typed(nn.Module):
    """h'_i = W [h_i, the sum of the h_j that broadcast to i, h of i's earlier self].

    The layers above add all three together, and so cannot tell "I spoke before" from "someone speaks to me".
    """

    reach = 1

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.own = nn.Linear(hidden, hidden)
        self.heard = nn.Linear(hidden, hidden, bias=False)
        self.before = nn.Linear(hidden, hidden, bias=False)

    def forward(self, h: Tensor, graph: Batch) -> Tensor:
        itself = self.own(h)
        speakers = self.heard(neighbour_sum(h, within=graph.broadcast))
        earlier_self = self.before(neighbour_sum(h, across=graph.identity))
        return itself + speakers + earlier_self


class Snapshot(nn.Module):
    """A layer on each window's broadcast edges alone."""

    reach = 0

    def __init__(self, layer: Callable[[int], nn.Module], hidden: int) -> None:
        super().__init__()
        self.layer = layer(hidden)

    def forward(self, h: Tensor, graph: Batch) -> Tensor:
        return self.layer(h, snapshots(graph))


class Alone(nn.Linear):
    """h'_i = b + W h_i: the MLP's layer, which sees no other state."""

    reach = 0

    def __init__(self, hidden: int) -> None:
        super().__init__(hidden, hidden)

    def forward(self, h: Tensor, graph: Batch) -> Tensor:  # type: ignore[override]
        return super().forward(h)
