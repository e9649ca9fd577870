"""From the states of a graph to one vector for it.

Shapes use S segments, T windows, N member slots, H values of a state, P prefixes and G groups of states.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from teamdb.learn.data.graphs import Batch

# This keeps the gradient of an SD finite where nothing varies.
_LEAST_VARIANCE = 1e-3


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
        mean, mean_square = means.chunk(2, -1)
        variance = (mean_square - mean.square()).clamp(min=0)
        return torch.cat([mean, (variance + _LEAST_VARIANCE).sqrt()], -1)


def totals(values: Tensor, graph: Batch, spans: Tensor | None, *, by_role: bool) -> Totals:
    """The totals of values [S, T, N, H] over the windows that `spans` [S, P, T] mark, or else over every prefix.

    The one group is everyone. With `by_role`, each role is a group too, and squares are summed as well.
    """
    groups = torch.ones_like(graph.present[:, 0]).unsqueeze(-1)  # [S, N, G]
    powers = [values]
    if by_role:
        groups = torch.cat([groups, graph.roles], -1)
        powers.append(values * values)
    in_group = graph.present.unsqueeze(-2) * groups.mT.unsqueeze(1)  # [S, T, G, N]
    observed = graph.present.amax(-1)  # [S, T]

    if spans is None:
        # Edges only point forward in time, so running sums give every prefix's.
        by_window = torch.cat([in_group.to(power) @ power for power in powers], -1).to(in_group)
        return Totals(observed.cumsum(1), in_group.sum(-1, keepdim=True).cumsum(1), by_window.cumsum(1))

    counted = (spans[:, :, None, :, None] * in_group.transpose(1, 2).unsqueeze(1)).flatten(3)  # [S, P, G, T N]
    sums = torch.cat([counted.flatten(1, 2).to(power) @ power.flatten(1, 2) for power in powers], -1).to(counted)
    windows = (spans * observed.unsqueeze(1)).sum(-1)
    return Totals(windows, counted.sum(-1, keepdim=True), sums.unflatten(1, counted.shape[1:3]))


def spans_of(graph: Batch, *, prefixes: bool) -> Tensor | None:
    """The `spans` of every prefix, or of whole segments."""
    return None if prefixes else torch.ones_like(graph.present[:, None, :, 0])


def summary(values: Tensor, graph: Batch, *, prefixes: bool) -> Tensor:
    """[S, P, 2 G H]: the mean and SD of values [S, T, N, H], among everyone and in each role."""
    return totals(values, graph, spans_of(graph, prefixes=prefixes), by_role=True).moments(spread=True).flatten(2)
