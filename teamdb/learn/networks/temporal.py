"""Blocks that follow each member through time and see nobody else. They map h [S, T, N, H] to [S, T, N, H].

`vmap` cannot stack PyTorch's own recurrent modules, so recurrence is written out in matrix products.
"""

import math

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


class LSTM(nn.Module):
    """Hochreiter and Schmidhuber (1997), with a forget gate. A member's state is held while they are away."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.of_input, self.of_state = nn.Linear(hidden, 4 * hidden), nn.Linear(hidden, 4 * hidden, bias=False)

    def forward(self, h: Tensor, graph: Batch) -> Tensor:
        state = cell = torch.zeros_like(h[:, 0])
        states = []
        for given, there in zip(self.of_input(h).unbind(1), graph.present.unsqueeze(-1).bool().unbind(1), strict=True):
            new_state, new_cell = lstm_step(given + self.of_state(state), cell)
            state, cell = torch.where(there, new_state, state), torch.where(there, new_cell, cell)
            states.append(state)
        return torch.stack(states, 1)


class BLSTM(nn.Module):
    """An LSTM in each direction and a dense layer, as in the leader paper. It is the one block that is not causal."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.onward, self.backward, self.dense = LSTM(hidden), LSTM(hidden), nn.Linear(2 * hidden, hidden)

    def forward(self, h: Tensor, graph: Batch) -> Tensor:
        backward = self.backward(h.flip(1), graph._replace(present=graph.present.flip(1))).flip(1)
        return self.dense(torch.cat([self.onward(h, graph), backward], -1))


class GRU(nn.Module):
    """Cho et al. (2014), in PyTorch's form. A member's state is held while they are away."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.of_input, self.of_state = nn.Linear(hidden, 3 * hidden), nn.Linear(hidden, 3 * hidden)

    def forward(self, h: Tensor, graph: Batch) -> Tensor:
        state, states = torch.zeros_like(h[:, 0]), []
        for given, there in zip(self.of_input(h).unbind(1), graph.present.unsqueeze(-1).bool().unbind(1), strict=True):
            state = torch.where(there, gru_step(given, self.of_state(state), state), state)
            states.append(state)
        return torch.stack(states, 1)


class SelfAttention(nn.Module):
    """softmax(Q K' / sqrt(d)) V in each head, over the windows up to now in which the member was present."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.heads = math.gcd(hidden, 2)
        self.project, self.join = nn.Linear(hidden, 3 * hidden), nn.Linear(hidden, hidden)

    def forward(self, h: Tensor, graph: Batch) -> Tensor:
        query, key, value = self.project(h).unflatten(-1, (3, self.heads, -1)).permute(3, 0, 2, 4, 1, 5)
        now = torch.eye(h.shape[1], dtype=torch.bool, device=h.device)
        visible = (graph.present.mT.bool()[:, :, None, None] & torch.ones_like(now).tril()) | now
        scores = (query * query.shape[-1] ** -0.5) @ key.mT + torch.where(visible, 0.0, -torch.inf).to(h)
        return self.join((scores.softmax(-1) @ value).permute(0, 3, 1, 2, 4).flatten(-2))


class MHA(SelfAttention):
    """Vaswani et al. (2017), with two heads and sinusoids for the window's place in its segment. Attention is masked
    to the past, so that every prefix can be scored."""

    def forward(self, h: Tensor, graph: Batch) -> Tensor:
        t, column = (torch.arange(size, device=h.device) for size in (h.shape[1], h.shape[-1]))
        angles = t[:, None] / 10_000 ** ((column - column % 2) / len(column)) + column % 2 * math.pi / 2
        return super().forward(h + angles.sin().unsqueeze(1).to(h), graph)
