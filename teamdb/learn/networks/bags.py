"""The CPU's kernel for `neighbour_sum`.

A CPU spends a tiny matrix product on setting it up. One embedding bag for each state gives the same sums four times as
fast, and its gradient is the same kind of sum with the edges turned around. Tensors may have any leading dimensions.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

_EARLIER, _LATER = -1, 1
_WINDOW_AXIS = -3


def sum_by_bags(h: Tensor, within: Tensor | None, across: Tensor | None) -> Tensor:
    return _SumByBags.apply(h, within, None if across is None else across.unsqueeze(-1))


class _SumByBags(torch.autograd.Function):
    @staticmethod
    def forward(h: Tensor, within: Tensor | None, across: Tensor | None) -> Tensor:
        return _weighted_sums(h, within, across, _EARLIER)

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], _: Tensor) -> None:
        context.save_for_backward(*inputs)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        h, within, across = context.saved_tensors
        needs_h, needs_within, needs_across = context.needs_input_grad
        within_reversed = None if within is None else within.mT
        across_reversed = None if across is None else across.roll(-1, _WINDOW_AXIS)
        return (
            _weighted_sums(gradient, within_reversed, across_reversed, _LATER) if needs_h else None,
            gradient @ h.mT if needs_within else None,
            (gradient * h.roll(1, _WINDOW_AXIS)).sum(-1, keepdim=True) if needs_across else None,
        )

    @classmethod
    def vmap(cls, _: Any, run_axes: tuple[int | None, ...], *tensors: Tensor | None) -> tuple[Tensor, int]:
        """A stack's runs become one more leading dimension."""
        return cls.apply(*map(_runs_first, tensors, run_axes)), 0


def _runs_first(tensor: Tensor | None, run_axis: int | None) -> Tensor | None:
    if tensor is None:
        return None
    # What all runs share has no such axis, and is broadcast.
    return tensor.unsqueeze(0) if run_axis is None else tensor.movedim(run_axis, 0)


def _weighted_sums(h: Tensor, within: Tensor | None, across: Tensor | None, direction: int) -> Tensor:
    """`across` [..., T, N, 1] weighs the member's state one window away in this direction."""
    parts = [part for part in (within, across) if part is not None]
    weighted_states = np.broadcast_shapes(*(part.shape[:-1] for part in parts))
    weights = torch.cat([part.expand(*weighted_states, -1) for part in parts], -1)

    states = torch.Size(np.broadcast_shapes(weighted_states, h.shape[:-1]))  # [..., T, N]
    neighbours, starts = _bags(states[:-1].numel(), states[-1], within is not None, 0 if across is None else direction)
    h = h.detach().expand(*states, -1).contiguous()
    weights = weights.detach().expand(*states, -1).contiguous()
    sums = functional.embedding_bag(
        neighbours, h.flatten(0, -2), starts, mode="sum", per_sample_weights=weights.flatten()
    )
    return sums.view(h.shape)


@lru_cache(maxsize=8)
def _bags(windows: int, slots: int, within: bool, direction: int) -> tuple[Tensor, Tensor]:
    """The flat positions of every state's neighbours, and where each state's bag of them starts."""
    state = torch.arange(windows * slots, dtype=torch.int32).view(windows, slots)
    parts = []
    if within:
        parts.append(state.unsqueeze(1).expand(-1, slots, -1))
    if direction:
        parts.append(state.roll(-direction, 0).unsqueeze(-1))
    neighbours = torch.cat(parts, -1)
    return neighbours.flatten(), state.flatten() * neighbours.shape[-1]
