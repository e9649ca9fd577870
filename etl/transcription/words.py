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
_PASSAGE_MS = 29_000
_LONGEST_PAUSE_MS = 4_000
_MARGIN_MS = 200


def spoken(path: Path, turns: Sequence[Turn], model: str, language: str | None, *, own_track: bool) -> list[str]:
    """The text of each turn. A word goes to the turn that it overlaps most, or else to the nearest.

    A member's own track is muted outside their turns, or Whisper would also write down what bleeds in from the others.
    """
    start_ms = np.array([turn.start_ms for turn in turns], dtype=int)
    end_ms = np.array([turn.end_ms for turn in turns], dtype=int)
    passages = _passages(start_ms, end_ms)
    signals = samples(path, RATE, ((span,) for span in passages))
    progress = Progress(f"Transcribing {path.name}", len(passages))
    texts = [""] * len(turns)
    for (opens_ms, _), signal in zip(passages, signals, strict=True):
        if own_track:
            times_ms = opens_ms + np.arange(len(signal)) * 1000 // RATE  # [sample]
            latest_turn = np.searchsorted(start_ms - _MARGIN_MS, times_ms, "right") - 1
            signal = signal * (times_ms < end_ms[latest_turn] + _MARGIN_MS)
        turn = 0
        for text, word_start_ms, word_end_ms in _words(signal, model, language):
            overlap_ms = np.minimum(end_ms, opens_ms + word_end_ms) - np.maximum(start_ms, opens_ms + word_start_ms)
            # Where two people talk at once, Whisper usually follows whoever it was following.
            if overlap_ms[turn] < overlap_ms.max():
                turn = int(overlap_ms.argmax())
            texts[turn] += text
        progress.advance()
    return [text.strip() for text in texts]


def _passages(start_ms: np.ndarray, end_ms: np.ndarray) -> list[tuple[int, int]]:
    """Stretches of speech that Whisper can hear whole, cut at pauses where there are any."""
    passages: list[tuple[int, int]] = []
    speech_start_ms, speech_end_ms = merged(start_ms - _MARGIN_MS, end_ms + _MARGIN_MS)
    for opens, closes in zip(speech_start_ms.tolist(), speech_end_ms.tolist(), strict=True):
        if passages and closes - passages[-1][0] <= _PASSAGE_MS and opens - passages[-1][1] <= _LONGEST_PAUSE_MS:
            passages[-1] = (passages[-1][0], closes)
            continue
        opens = max(opens, 0)
        while closes - opens > _PASSAGE_MS:
            ends = end_ms[(end_ms > opens + _PASSAGE_MS // 2) & (end_ms <= opens + _PASSAGE_MS)]
            cut = int(ends.max()) if len(ends) else opens + _PASSAGE_MS
            passages.append((opens, cut))
            opens = cut
        passages.append((opens, closes))
    return passages


def _words(signal: np.ndarray, model: str, language: str | None) -> list[tuple[str, float, float]]:
    """Each word, with its start and end in milliseconds."""
    if not len(signal):
        return []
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
