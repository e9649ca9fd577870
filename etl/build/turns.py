"""How utterances follow one another: turns, and who held the floor when each began."""

from dataclasses import dataclass

import numpy as np

from teamdb.etl.features import Spans
from teamdb.etl.features.windows import merged
from teamdb.store.writing.recordings import Properties


@dataclass(frozen=True)
class Floor:
    """`follows` is [utterance, the earlier one that ends last]. `next_turn` joins positions in `turns`."""

    turns: list[Properties]
    next_turn: list[list[int]]
    follows: list[list[int]]


def floor(utterances: list[Properties], speech: Spans, observed: np.ndarray, window_ms: int) -> Floor:
    """A turn is one speaker's consecutive utterances. Nothing is joined across windows that nobody `observed`."""
    unobserved = np.cumsum(~observed)[speech.start_ms // window_ms]
    joined = np.r_[False, np.diff(unobserved) == 0]
    reach = np.maximum.accumulate(speech.end_ms)
    holder = np.maximum.accumulate(np.where(speech.end_ms == reach, np.arange(len(reach)), 0))
    later = np.flatnonzero(joined)

    opens = np.flatnonzero(~joined | np.r_[True, np.diff(speech.slot) != 0]).tolist()
    turns = [_turn(utterances[a:b], speech, a, b) for a, b in zip(opens, [*opens[1:], len(utterances)], strict=True)]
    next_turn = [[number - 1, number] for number, first in enumerate(opens) if joined[first]]
    return Floor(turns, next_turn, np.column_stack([later, holder[later - 1]]).tolist())


def _turn(own: list[Properties], speech: Spans, first: int, stop: int) -> Properties:
    speech_ms = speech.end_ms[first] - speech.start_ms[first]
    if len(own) > 1:
        start, end = merged(speech.start_ms[first:stop], speech.end_ms[first:stop])
        speech_ms = (end - start).sum()
    text = " ".join(utterance["text"] for utterance in own if "text" in utterance)
    return {
        "member": own[0]["member"],
        "start_s": own[0]["start_s"],
        "end_s": max(utterance["end_s"] for utterance in own),
        "speech_s": int(speech_ms) / 1000,
        "utterances": len(own),
        **({"text": text} if text else {}),
    }
