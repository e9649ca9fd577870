"""How utterances follow one another: turns, and who held the floor when each began."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from teamdb.etl.features import Spans
from teamdb.etl.features.windows import merged
from teamdb.store.graph import Properties


@dataclass(frozen=True)
class Floor:
    """`follows` is [utterance, the earlier one that ends last]. `next_turn` joins positions in `turns`."""

    turns: list[Properties]
    next_turn: list[list[int]]
    follows: list[list[int]]


def floor(utterances: list[Properties], speech: Spans, observed: np.ndarray, window_ms: int) -> Floor:
    """A turn is one speaker's consecutive utterances. Nothing is joined across windows that nobody `observed`."""
    # All of these are [utterance].
    unobserved_before = np.cumsum(~observed)[speech.start_ms // window_ms]
    is_joined = np.r_[False, np.diff(unobserved_before) == 0]
    changes_speaker = np.r_[True, np.diff(speech.slot) != 0]
    ends_last_so_far = speech.end_ms == np.maximum.accumulate(speech.end_ms)
    floor_holder = np.maximum.accumulate(np.where(ends_last_so_far, np.arange(len(utterances)), 0))

    firsts = np.flatnonzero(changes_speaker | ~is_joined).tolist()  # [turn]
    extents = [slice(first, stop) for first, stop in pairwise([*firsts, len(utterances)])]
    turns = [_turn(utterances[extent], speech.start_ms[extent], speech.end_ms[extent]) for extent in extents]
    next_turn = [[turn - 1, turn] for turn, first in enumerate(firsts) if is_joined[first]]
    followers = np.flatnonzero(is_joined)
    return Floor(turns, next_turn, np.column_stack([followers, floor_holder[followers - 1]]).tolist())


def _turn(utterances: list[Properties], start_ms: np.ndarray, end_ms: np.ndarray) -> Properties:
    # Most turns are one utterance, which needs no merging.
    if len(utterances) > 1:
        start_ms, end_ms = merged(start_ms, end_ms)
    turn = {
        "member": utterances[0]["member"],
        "start_s": utterances[0]["start_s"],
        "end_s": max(utterance["end_s"] for utterance in utterances),
        "speech_s": (sum(end_ms.tolist()) - sum(start_ms.tolist())) / 1000,
        "utterances": len(utterances),
    }
    if text := " ".join(utterance["text"] for utterance in utterances if "text" in utterance):
        turn["text"] = text
    return turn
