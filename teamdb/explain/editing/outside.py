"""Which of the features that were measured elsewhere go with speech.

Nothing but their values can tell. A pitch exists only while someone speaks, and a microphone's level falls in silence,
so an edit must change those. A pulse goes on either way, and stays as it is.
"""

from collections.abc import Sequence

import numpy as np

from teamdb.features import GROUPS, InSilence
from teamdb.learn.data.graphs import Column

# A column goes with speech if it lies on one side in this share of a member's pairs of a speaking and a silent state.
_TELLS_APART = 0.8


def following_speech(
    values: np.ndarray, present: np.ndarray, speaking: np.ndarray, columns: Sequence[Column]
) -> np.ndarray:
    """[F] for one graph's values [T, N, F]. A category's columns change together or not at all."""
    following = {
        column.feature
        for position, column in enumerate(columns)
        if GROUPS[column.feature.group].in_silence is InSilence.AS_OBSERVED
        and _follows(values[..., position], speaking, present & ~speaking)
    }
    return np.array([column.feature in following for column in columns], bool)


def _follows(values: np.ndarray, speaking: np.ndarray, silent: np.ndarray) -> bool:
    values = np.nan_to_num(values, nan=-np.inf)
    in_silence = np.unique(values[silent])
    if len(in_silence) <= 1:
        return not np.isin(values[speaking], in_silence).all()
    higher = lower = pairs = 0
    for slot in range(values.shape[1]):
        spoken = values[speaking[:, slot], slot, None]
        unspoken = values[silent[:, slot], slot]
        higher += (spoken > unspoken).sum()
        lower += (spoken < unspoken).sum()
        pairs += spoken.size * unspoken.size
    return max(higher, lower) > _TELLS_APART * pairs
