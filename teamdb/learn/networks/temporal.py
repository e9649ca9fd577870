"""Blocks that follow each member through time and see nobody else. They map h [S, T, N, H] to [S, T, N, H].

`vmap` cannot stack PyTorch's own recurrent modules, so recurrence is written out in matrix products.
"""

import math
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from teamdb.learn.data.graphs import Batch


def lstm_step(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """The new output and cell, from the input, forget, candidate and output gates in PyTorch's order."""
    enter, forget, candidate, leave = gates.chunk(4, -1)
    cell = forget.sigmoid() * cell + enter.sigmoid() * candidate.tanh()
    return leave.sigmoid() * cell.tanh(), cell


def gru_step(of_input: Tensor, of_state: Tensor, state: Tensor) -> Tensor:
    """The new state, from the reset, update and candidate terms in PyTorch's order."""
    width = state.shape[-1]
    reset, update = (of_input[..., : 2 * width] + of_state[..., : 2 * width]).sigmoid().chunk(2, -1)
    candidate = (of_input[..., 2 * width :] + reset * of_state[..., 2 * width :]).tanh()
    return candidate + update * (state - candidate)


def _by_window(values: Tensor, graph: Batch) -> Iterator[tuple[Tensor, Tensor]]:
    """For each window, its values [S, N, any] and who is present [S, N, 1]."""
    return zip(values.unbind(1), graph.present.unsqueeze(-1).bool().unbind(1), strict=True)


class LSTM(nn.Module):
    """Hochreiter and Schmidhuber (1997), with a forget gate. A member's state is held while they are away."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.of_input = nn.Linear(hidden, 4 * hidden)
        self.of_state = nn.Linear(hidden, 4 * hidden, bias=False)

    def forward(self, h: Tensor, graph: Batch) -> Tensor:
        state = cell = torch.zeros_like(h[:, 0])
        states = []
        for of_input, present in _by_window(self.of_input(h), graph):
            new_state, new_cell = lstm_step(of_input + self.of_state(state), cell)
            state = torch.where(present, new_state, state)
            cell = torch.where(present, new_cell, cell)
            states.append(state)
        return torch.stack(states, 1)


class BLSTM(nn.Module):
    """An LSTM in each direction and a dense layer, as in the leader paper. It is the one block that is not causal."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.onward = LSTM(hidden)
        self.backward = LSTM(hidden)
        self.dense = nn.Linear(2 * hidden, hidden)

    def forward(self, h: Tensor, graph: Batch) -> Tensor:
        backward = self.backward(h.flip(1), graph._replace(present=graph.present.flip(1))).flip(1)
        return self.dense(torch.cat([self.onward(h, graph), backward], -1))


class GRU(nn.Module):
    """Cho et al. (2014), in PyTorch's form. A member's state is held while they are away."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.of_input = nn.Linear(hidden, 3 * hidden)
        self.of_state = nn.Linear(hidden, 3 * hidden)

    def forward(self, h: Tensor, graph: Batch) -> Tensor:
        state = torch.zeros_like(h[:, 0])
        states = []
        for of_input, present in _by_window(self.of_input(h), graph):
            state = torch.where(present, gru_step(of_input, self.of_state(state), state), state)
            states.append(state)
        return torch.stack(states, 1)


class SelfAttention(nn.Module):
    """softmax(Q K' / sqrt(d)) V in each head, over the windows up to now in which the member was present."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.heads = math.gcd(hidden, 2)
        self.project = nn.Linear(hidden, 3 * hidden)
        self.join = nn.Linear(hidden, hidden)

    def forward(self, h: Tensor, graph: Batch) -> Tensor:
        projected = self.project(h).unflatten(-1, (3, self.heads, -1))
        query, key, value = projected.permute(3, 0, 2, 4, 1, 5)  # each [S, N, heads, T, H / heads]
        now = torch.eye(h.shape[1], dtype=torch.bool, device=h.device)
        up_to_now = torch.ones_like(now).tril()
        # Every window sees itself, so that an absent member's softmax has something to sum.
        visible = (graph.present.mT.bool()[:, :, None, None] & up_to_now) | now
        scores = (query * query.shape[-1] ** -0.5) @ key.mT + torch.where(visible, 0.0, -torch.inf).to(h)
        attended = scores.softmax(-1) @ value
        return self.join(attended.permute(0, 3, 1, 2, 4).flatten(-2))


class MHA(SelfAttention):
    """Vaswani et al. (2017), with two heads and sinusoids for the window's place in its segment. Attention is masked
    to the past, so that every prefix can be scored."""

    def forward(self, h: Tensor, graph: Batch) -> Tensor:
        t = torch.arange(h.shape[1], device=h.device)
        unit = torch.arange(h.shape[-1], device=h.device)
        is_cosine = unit % 2
        angles = t[:, None] / 10_000 ** ((unit - is_cosine) / len(unit)) + is_cosine * math.pi / 2
        return super().forward(h + angles.sin().unsqueeze(1).to(h), graph)
