"""Dynamic graph networks, which join time and topology in one block. They map h [S, T, N, H] to [S, T, N, H]."""

import math

import torch
from torch import Tensor, nn

from teamdb.learn.data.graphs import Batch
from teamdb.learn.networks.neighbours import earlier
from teamdb.learn.networks.spatial import GAT, normalized_sum, snapshots
from teamdb.learn.networks.temporal import SelfAttention, gru_step, lstm_step


class TGN(nn.Module):
    """Rossi et al. (2020): each member has a memory that a GRU updates from messages, and graph attention embeds it.

    A message is [own memory, the other party's memory, event features, cos(W Δt)]. Adapted: an event is a broadcast
    edge, whose features are its speaker's state; the events of one window share a time, so they are averaged; and
    attention covers the current window's speakers, not a sample of past neighbours.
    """

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.time = nn.Linear(1, hidden)
        self.of_event = nn.Linear(2 * hidden, 3 * hidden)
        self.of_memories = nn.Linear(2 * hidden, 3 * hidden, bias=False)
        self.of_state = nn.Linear(hidden, 3 * hidden)
        self.embed = GAT(hidden)

    def forward(self, h: Tensor, graph: Batch) -> Tensor:
        # Both ends of an edge get a message.
        parties = graph.broadcast + graph.broadcast.mT  # [S, T, N, N]
        events = parties.sum(-1, keepdim=True)  # [S, T, N, 1]
        listeners = graph.broadcast.sum(-2).unsqueeze(-1)
        event_features = (graph.broadcast @ h + listeners * h) / events.clamp(min=1)

        t = torch.arange(h.shape[1], device=h.device, dtype=h.dtype).view(1, -1, 1, 1)
        latest_event = (t * (events > 0)).cummax(1).values
        of_events = self.of_event(torch.cat([event_features, self.time(t - earlier(latest_event)).cos()], -1))

        memory = torch.zeros_like(h[:, 0])
        memories = []
        by_window = (tensor.unbind(1) for tensor in (of_events, parties / events.clamp(min=1), events > 0))
        for of_event, others, happened in zip(*by_window, strict=True):
            message = of_event + self.of_memories(torch.cat([memory, others @ memory], -1))
            memory = torch.where(happened, gru_step(message, self.of_state(memory), memory), memory)
            memories.append(memory)
        return self.embed(torch.stack(memories, 1) + h, snapshots(graph))


class DySAT(nn.Module):
    """Sankar et al. (2020): multi-head attention within each snapshot, then masked self-attention over time with
    learned positions and a feed-forward layer.

    Adapted: it is trained on the ratings, not on predicting random walks, and has two heads of each kind.
    """

    def __init__(self, hidden: int, windows: int) -> None:
        super().__init__()
        heads = math.gcd(hidden, 2)
        self.structural = nn.ModuleList(GAT(hidden, hidden // heads) for _ in range(heads))
        self.positions = nn.Parameter(torch.zeros(windows, 1, hidden))
        self.temporal = SelfAttention(hidden)
        self.feed_forward = nn.Linear(hidden, hidden)

    def forward(self, h: Tensor, graph: Batch) -> Tensor:
        structural = nn.functional.elu(torch.cat([head(h, snapshots(graph)) for head in self.structural], -1))
        attended = self.temporal(structural + self.positions[: h.shape[1]], graph)
        return attended + self.feed_forward(attended).relu()


class EvolveGCN(nn.Module):
    """Pareja et al. (2020), the -O variant: a GCN on each snapshot whose weights evolve, W_t = LSTM(W_(t-1)).

    Adapted: the weights start afresh with each segment.
    """

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.first = nn.Linear(hidden, hidden, bias=False)
        self.gates = nn.Linear(hidden, 4 * hidden)

    def forward(self, h: Tensor, graph: Batch) -> Tensor:
        weight: Tensor = self.first.weight
        cell = weight
        weights = []
        for _ in range(h.shape[1]):
            weight, cell = lstm_step(self.gates(weight), cell)
            weights.append(weight)
        return torch.einsum("stnh,tkh->stnk", normalized_sum(h, snapshots(graph)), torch.stack(weights))
