"""Members' shares of the talk, as further inputs. They look back within a segment, and no further."""

import torch
from torch import Tensor
from torch.nn import functional

RECENT_WINDOWS = 8
INPUTS = 4

# Shares are of at least this much talk, so that one word in a quiet spell does not count as all of it.
_LEAST_TALK = 0.05
_MOST_FILLED = 1.5
# These bring each input to about the size of a standard score.
_TYPICAL = (0.25, 0.25, 0.15, 0.6)
_SCALE = 4


def talk_shares(talk: Tensor, present: Tensor) -> Tensor:
    """[S, T, N, INPUTS], from the share of each window in which each member speaks [S, T, N].

    The inputs are a member's share of the window's talk and of recent talk, how much they have talked recently, and
    how much of the window is filled.
    """
    windows = talk.shape[1]
    so_far = talk.cumsum(1)
    before_recent = functional.pad(so_far, (0, 0, RECENT_WINDOWS, 0))[:, :windows]
    recent_windows = torch.arange(1, windows + 1).clamp(max=RECENT_WINDOWS).view(-1, 1)
    recent = (so_far - before_recent) / recent_windows
    filled = talk.sum(-1, keepdim=True)

    share_now = talk / filled.clamp(min=_LEAST_TALK)
    share_recently = recent / recent.sum(-1, keepdim=True).clamp(min=_LEAST_TALK)
    inputs = torch.stack([share_now, share_recently, recent, filled.clamp(max=_MOST_FILLED).expand_as(talk)], -1)
    return (inputs - torch.tensor(_TYPICAL)) * _SCALE * present.unsqueeze(-1)
