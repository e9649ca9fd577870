"""Each state's weighted sum over its neighbours in a time-expanded graph."""

import torch
from torch import Tensor
from torch.nn import functional

from teamdb.learn.networks.bags import sum_by_bags


def earlier(values: Tensor) -> Tensor:
    """For [S, T, ...], each slot's values one window earlier, and zeros in the first window."""
    return functional.pad(values[:, :-1], (0, 0) * (values.dim() - 2) + (1, 0))


def neighbour_sum(h: Tensor, within: Tensor | None = None, across: Tensor | None = None) -> Tensor:
    """Of h [S, T, N, H], over each state's window and its earlier self.

    Args:
        within: [S, T, N listeners, N speakers], the weights inside each window.
        across: [S, T, N], the weight of the member's state one window earlier. It is zero in the first window.
    """
    if h.is_cpu and not torch.compiler.is_compiling():
        return sum_by_bags(h, within, across)
    return sum_by_products(h, within, across)


def sum_by_products(h: Tensor, within: Tensor | None, across: Tensor | None) -> Tensor:
    terms = []
    if within is not None:
        terms.append(within @ h)
    if across is not None:
        terms.append(across.unsqueeze(-1) * earlier(h))
    return sum(terms[1:], terms[0])
