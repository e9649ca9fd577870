"""Operations that PyTorch's own forms make slow on many tiny graphs. They take any leading dimensions.

A GPU's kernels for bags and for sums over short rows leave most of it idle, so there they are matrix products. The
compiler gets their plain definitions, which it fuses with their neighbours.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional


def earlier(values: Tensor) -> Tensor:
    """For [S, T, ...], each slot's values one window earlier, and zeros in the first window."""
    return functional.pad(values[:, :-1], (0, 0) * (values.dim() - 2) + (1, 0))


def gather(h: Tensor, within: Tensor | None = None, across: Tensor | None = None) -> Tensor:
    """Each state's weighted sum of h [S, T, N, H] over its window (`within` [S, T, N, N]) and its earlier self
    (`across` [S, T, N], which is zero in the first window)."""
    if torch.compiler.is_compiling():
        heard = 0 if within is None else (within.unsqueeze(-1) * h.unsqueeze(-3)).sum(-2)
        return heard if across is None else heard + across.unsqueeze(-1) * earlier(h)  # type: ignore[return-value]
    return _Gather.apply(h, within, None if across is None else across.unsqueeze(-1))


def normalize(h: Tensor) -> Tensor:
    """Layer norm over the last dimension, with no weights."""
    if torch.compiler.is_compiling():
        return functional.layer_norm(h, h.shape[-1:])
    return (_NormalizeByProducts if _by_products(h) else _Normalize).apply(h)[0]


def read(x: Tensor, layer: torch.nn.Linear) -> Tensor:
    """`layer` on the inputs. Compiled, its bias is the weight of padding with ones, which aligns the rows as well."""
    if not torch.compiler.is_compiling():
        return layer(x)
    ones = 8 - x.shape[-1] % 8
    weight = functional.pad(torch.cat([layer.weight, layer.bias.unsqueeze(-1)], -1), (0, ones - 1))
    return functional.linear(functional.pad(x, (0, ones), value=1.0), weight)


def _by_products(h: Tensor) -> bool:
    return h.is_cuda


@lru_cache(maxsize=8)
def _bags(windows: int, slots: int, within: bool, step: int) -> tuple[Tensor, Tensor]:
    """For each state, the flat positions of its window's states and of its own `step` windows on, and their offsets."""
    state = torch.arange(windows * slots, dtype=torch.int32).view(windows, slots)
    parts = [state.unsqueeze(1).expand(-1, slots, -1)] if within else []
    bags = torch.cat([*parts, state.roll(-step, 0).unsqueeze(-1)] if step else parts, -1)
    return bags.flatten(), state.flatten() * bags.shape[-1]


def _weighted_sums(h: Tensor, within: Tensor | None, across: Tensor | None, step: int) -> Tensor:
    """As `gather`, with `across` weighing the state `step` windows on."""
    return (_sums_by_products if _by_products(h) else _sums_by_bags)(h, within, across, step)


def _sums_by_products(h: Tensor, within: Tensor | None, across: Tensor | None, step: int) -> Tensor:
    if within is None:
        return across * h.roll(-step, -3)  # type: ignore[operator]
    sums = within @ h
    if across is not None:
        moved, to = h.shape[-3] - 1, int(step < 0)
        sums.narrow(-3, to, moved).addcmul_(across.narrow(-3, to, moved), h.narrow(-3, 1 - to, moved))
    return sums


def _sums_by_bags(h: Tensor, within: Tensor | None, across: Tensor | None, step: int) -> Tensor:
    # One embedding bag for each state is several times faster than one tiny matrix product for each window.
    parts = [part for part in (within, across) if part is not None]
    leading = np.broadcast_shapes(*(part.shape[:-1] for part in parts))
    weights = torch.cat([part.expand(*leading, -1) for part in parts], -1)
    shape = torch.Size(np.broadcast_shapes(leading, h.shape[:-1]))
    bags, offsets = _bags(shape[:-1].numel(), shape[-1], within is not None, 0 if across is None else step)
    rows, weights = (tensor.detach().expand(*shape, -1).contiguous() for tensor in (h, weights))
    sums = functional.embedding_bag(
        bags, rows.flatten(0, -2), offsets, mode="sum", per_sample_weights=weights.flatten()
    )
    return sums.view(rows.shape)


class _Stackable(torch.autograd.Function):
    @classmethod
    def vmap(cls, _: Any, dimensions: tuple[int | None, ...], *tensors: Tensor | None) -> tuple[Any, int]:
        """The stack becomes one more leading dimension, of size 1 for what its runs share."""
        pairs = zip(tensors, dimensions, strict=True)
        return cls.apply(
            *(t if t is None else t.unsqueeze(0) if at is None else t.movedim(at, 0) for t, at in pairs)
        ), 0


class _Gather(_Stackable):
    @staticmethod
    def forward(h: Tensor, within: Tensor | None, across: Tensor | None) -> Tensor:
        return _weighted_sums(h, within, across, -1)

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], _: Tensor) -> None:
        context.save_for_backward(*inputs)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (h, within, across), wanted = context.saved_tensors, context.needs_input_grad
        back = (None if within is None else within.mT, None if across is None else across.roll(-1, -3))
        return (
            _weighted_sums(gradient, *back, 1) if wanted[0] else None,
            gradient @ h.mT if wanted[1] else None,
            (gradient * h.roll(1, -3)).sum(-1, keepdim=True) if wanted[2] else None,
        )


class _Normalize(_Stackable):
    @staticmethod
    def forward(h: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        # The fused kernel's running variance takes three times as long on rows this short.
        mean = h.sum(-1, keepdim=True).div_(h.shape[-1])
        centred = h - mean
        scale = torch.linalg.vector_norm(centred, dim=-1, keepdim=True).square_().div_(h.shape[-1]).add_(1e-5).rsqrt_()
        return centred.mul_(scale), mean, scale

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Tensor], output: tuple[Tensor, Tensor, Tensor]) -> None:
        context.save_for_backward(*inputs, *output[1:])
        context.mark_non_differentiable(*output[1:])
        context.set_materialize_grads(False)

    @staticmethod
    def backward(context: Any, gradient: Tensor, *_: None) -> Tensor:
        h, mean, scale = context.saved_tensors
        given = (gradient, h, h.shape[-1:], mean.contiguous(), scale.contiguous(), None, None, [True, False, False])
        return torch.ops.aten.native_layer_norm_backward(*given)[0]


class _NormalizeByProducts(_Stackable):
    @staticmethod
    def forward(h: Tensor) -> tuple[Tensor, Tensor]:
        mean, centre = _row_matrices(h)
        centred = h @ centre
        scale = (centred.square() @ mean).add_(1e-5).rsqrt_()
        return centred.mul_(scale), scale

    @staticmethod
    def setup_context(context: Any, _: tuple[Tensor], output: tuple[Tensor, Tensor]) -> None:
        context.save_for_backward(*output)
        context.mark_non_differentiable(output[1])
        context.set_materialize_grads(False)

    @staticmethod
    def backward(context: Any, gradient: Tensor, _: None) -> Tensor:
        (normalized, scale), (mean, centre) = context.saved_tensors, _row_matrices(gradient)
        return (gradient.addcmul(normalized, (gradient * normalized) @ mean, value=-1) @ centre).mul_(scale)


def _row_matrices(h: Tensor) -> tuple[Tensor, Tensor]:
    """The matrix that fills each row of h with its mean, and the one that takes that mean away."""
    mean = h.new_full((h.shape[-1], h.shape[-1]), 1 / h.shape[-1])
    return mean, torch.eye(len(mean), dtype=h.dtype, device=h.device) - mean
