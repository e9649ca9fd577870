"""The rule that simulated raters follow. It reads nothing but a segment's graph, so it can judge an edited one too."""

from collections.abc import Sequence

import numpy as np

LEADER = "head_surgeon"
ANSWERER = "scrub_nurse"
BYSTANDERS = ("circulator", "technician")

# A bystander's task talk is brief, so this much of their speech in a window is chat.
CHAT_S = 4.0
HARSH_LOUDNESS = 1.0
HARSH_HNR = 6.0

# For each OTAS dimension, the weights of answered requests, off-topic talk and the leader's harsh voice.
WEIGHTS = {
    "communication": (1.2, -0.4, -0.3),
    "coordination": (1.0, -0.8, 0.0),
    "cooperation": (0.7, 0.0, -1.1),
    "leadership": (0.3, -0.3, -1.2),
    "situational_awareness": (0.4, -1.2, 0.0),
}
# The mean and the SD of each cause's share.
_TYPICAL = np.array([0.65, 0.2, 0.3])
_SPREAD = np.array([0.25, 0.16, 0.26])


def causes(roles: Sequence[str], speech_s: np.ndarray, loudness: np.ndarray, hnr: np.ndarray) -> np.ndarray:
    """Three shares from 0 to 1, from arrays of [window, member].

    Of the windows in which the head surgeon speaks, those that the scrub nurse answers in the same or the next window;
    of all windows, those with a bystander's chat; and of the head surgeon's windows, those that are loud and rough.
    """
    leader = roles.index(LEADER)
    asks = speech_s[:, leader] > 0  # [window]
    answers = speech_s[:, roles.index(ANSWERER)] > 0
    answered = asks & (answers | np.r_[answers[1:], False])
    chat = (speech_s[:, [role in BYSTANDERS for role in roles]] >= CHAT_S).any(1)
    harsh = asks & (loudness[:, leader] > HARSH_LOUDNESS) & (hnr[:, leader] < HARSH_HNR)
    return np.array([answered.sum() / max(asks.sum(), 1), chat.mean(), harsh.sum() / max(asks.sum(), 1)])


def true_rating(weights: Sequence[float], shares: np.ndarray) -> float:
    """What a perfect rater would give, before rounding to the scale of 1 to 7."""
    return float(4.2 + np.dot(weights, (shares - _TYPICAL) / _SPREAD))
