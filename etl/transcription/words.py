"""What was said in each turn, with Whisper."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from teamdb.errors import TeamdbError
from teamdb.etl.audio.decoding import samples
from teamdb.etl.features.windows import merged
from teamdb.etl.transcription import RATE, Turn
from teamdb.system import hub
from teamdb.system.progress import Progress

DEFAULT_MODEL = "openai/whisper-small"

# Whisper hears 30 s at once, and makes words up in long silences.
_PASSAGE_MS, _LONGEST_PAUSE_MS, _MARGIN_MS = 29_000, 4_000, 200


def spoken(path: Path, turns: Sequence[Turn], model: str, language: str | None, *, own_track: bool) -> list[str]:
    """The text of each turn. A word goes to the turn that it overlaps most, or else to the nearest.

    A member's own track is muted outside their turns, or Whisper would also write down what bleeds in from the others.
    """
    start, end = np.array([(turn.start_ms, turn.end_ms) for turn in turns], dtype=int).reshape(-1, 2).T
    passages = _passages(start, end)
    texts, progress = [""] * len(turns), Progress(f"Transcribing {path.name}", len(passages))
    for (opens, _), signal in zip(passages, samples(path, RATE, ((span,) for span in passages)), strict=True):
        at = 0
        if own_track:
            since_start_ms = opens + np.arange(len(signal)) * 1000 // RATE
            last = np.searchsorted(start - _MARGIN_MS, since_start_ms, "right") - 1
            signal = signal * (since_start_ms < end[last] + _MARGIN_MS)
        for text, word_start_ms, word_end_ms in _words(signal, model, language) if len(signal) else ():
            overlap = np.minimum(end, opens + word_end_ms) - np.maximum(start, opens + word_start_ms)
            # Where two people talk at once, Whisper usually follows whoever it was following.
            at = at if overlap[at] >= overlap.max() else int(overlap.argmax())
            texts[at] += text
        progress.advance()
    return [text.strip() for text in texts]


def _passages(start_ms: np.ndarray, end_ms: np.ndarray) -> list[tuple[int, int]]:
    """Stretches of speech that Whisper can hear whole, cut at pauses where there are any."""
    passages: list[tuple[int, int]] = []
    for opens, closes in zip(
        *(side.tolist() for side in merged(start_ms - _MARGIN_MS, end_ms + _MARGIN_MS)), strict=True
    ):
        if passages and closes - passages[-1][0] <= _PASSAGE_MS and opens - passages[-1][1] <= _LONGEST_PAUSE_MS:
            passages[-1] = (passages[-1][0], closes)
            continue
        opens = max(opens, 0)
        while closes - opens > _PASSAGE_MS:
            ends = end_ms[(end_ms > opens + _PASSAGE_MS // 2) & (end_ms <= opens + _PASSAGE_MS)]
            passages.append((opens, opens := int(ends.max()) if len(ends) else opens + _PASSAGE_MS))
        passages.append((opens, closes))
    return passages


def _words(signal: np.ndarray, model: str, language: str | None) -> list[tuple[str, float, float]]:
    options = {"num_beams": 1, **({"language": language} if language else {})}
    try:
        heard = _recognizer(model)(
            {"raw": signal, "sampling_rate": RATE}, return_timestamps="word", generate_kwargs=options
        )
    except ValueError as error:
        raise TeamdbError(f"{model} could not transcribe this: {str(error)[:200]}") from None
    timed = ((word["text"], *word["timestamp"]) for word in heard["chunks"])
    return [(text, 1000 * start, 1000 * (end or start)) for text, start, end in timed]


@cache
def _recognizer(model: str) -> Any:
    with hub.loading(model, "transcribe") as transformers:
        return transformers.pipeline(
            "automatic-speech-recognition", model=model, device=hub.device(), trust_remote_code=False
        )
