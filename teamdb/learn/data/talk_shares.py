"""Who holds the floor, as inputs for the default model. They look back within a segment, and no further."""

import torch
from torch import Tensor
from torch.nn import functional

RECENT_WINDOWS = 8
INPUTS = 4


def floor(talk: Tensor, present: Tensor) -> Tensor:
    """[S, T, N, INPUTS]: a member's share of the window's talk and of recent talk, how much they have talked
    recently, and how much of the window is filled. Each is scaled to about the size of a standard score."""
    summed = talk.cumsum(1)
    seen = torch.arange(1, talk.shape[1] + 1).clamp(max=RECENT_WINDOWS).view(-1, 1)
    recent = (summed - functional.pad(summed, (0, 0, RECENT_WINDOWS, 0))[:, : talk.shape[1]]) / seen
    filled = talk.sum(-1, keepdim=True)
    # The floor under each sum keeps one word in a quiet spell from counting as all the talk.
    shares = [talk / filled.clamp(min=0.05), recent / recent.sum(-1, keepdim=True).clamp(min=0.05)]
    inputs = torch.stack([*shares, recent, filled.clamp(max=1.5).expand_as(talk)], -1)
    return (inputs - torch.tensor([0.25, 0.25, 0.15, 0.6])) * 4 * present.unsqueeze(-1)
