"""JSON from speech recognizers: Whisper and WhisperX (`segments`), and AWS Transcribe (`results`)."""

import json
import math
import re
from bisect import bisect_right
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from teamdb.etl.intake.reading import Reading
from teamdb.etl.readers.format import Content, Format, Match
from teamdb.etl.readers.utterances import Utterance, utterance_table

_OPENS_AS_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_KEY = re.compile(r'"(?:segments|results|start)"\s*:')


def recognize(content: Content) -> Match:
    return Match.certain_if(_OPENS_AS_JSON.match(content.text) and _KEY.search(content.text))


def read(path: Path, reading: Reading) -> pd.DataFrame:
    try:
        document = json.loads(reading.text(path))
    except json.JSONDecodeError as error:
        raise reading.unreadable(path, f"this is not valid JSON: {error.msg}.", error.lineno) from None
    except RecursionError:
        raise reading.unreadable(path, "this JSON is nested too deeply to be a transcript.") from None
    try:
        segments = _segments(document)
    except (KeyError, IndexError, TypeError, ValueError, AttributeError):
        cause = "this JSON has neither Whisper's segments nor AWS Transcribe's results with speaker labels."
        raise reading.unreadable(path, cause) from None
    utterances = []
    for number, segment in enumerate(segments, 1):
        try:
            utterances.append(_utterance(segment, f"segment {number}"))
        except (KeyError, TypeError, ValueError, AttributeError):
            reading.fault(reading.name(path), f"segment {number}", "a segment needs a start and an end, in seconds.")
    return utterance_table(reading.name(path), utterances)


def _segments(document: Any) -> list[Any]:
    if not isinstance(document, dict):
        return list(document)
    if "results" in document:
        return _aws(document["results"])
    return list(document["segments"])


def _utterance(segment: dict[str, Any], place: str) -> Utterance:
    start_s = float(segment["start"])
    end_s = float(segment["end"])
    if not math.isfinite(start_s + end_s):
        raise ValueError
    words = segment.get("words") or []
    # The segment's own text comes first, because alignment leaves numerals and the like without times.
    text = segment.get("text") or " ".join(str(word.get("word", "")).strip() for word in words)
    word_speakers = Counter(word.get("speaker") for word in words)
    likeliest_first = [segment.get("speaker"), *(speaker for speaker, _ in word_speakers.most_common())]
    member = next((speaker for speaker in likeliest_first if speaker is not None), "")
    return Utterance(str(member), start_s, end_s, str(text), place)


def _aws(results: dict[str, Any]) -> list[dict[str, Any]]:
    """AWS Transcribe's turns as Whisper's segments."""
    if "audio_segments" in results:
        return [
            {
                **_aws_turn(turn),
                "speaker": turn.get("speaker_label", turn.get("channel_label")),
                "text": turn["transcript"],
            }
            for turn in results["audio_segments"]
        ]
    turns = sorted(map(_aws_turn, results["speaker_labels"]["segments"]), key=lambda turn: turn["start"])
    starts_s = [turn["start"] for turn in turns]
    position = 0
    for item in results.get("items", []):
        # Punctuation has no time, and follows its word without a space.
        if "start_time" in item:
            position = max(bisect_right(starts_s, float(item["start_time"])) - 1, 0)
            turns[position]["text"] += " "
        turns[position]["text"] += item["alternatives"][0]["content"]
    return turns


def _aws_turn(turn: dict[str, Any]) -> dict[str, Any]:
    return {
        "start": float(turn["start_time"]),
        "end": turn["end_time"],
        "speaker": turn.get("speaker_label"),
        "text": "",
    }


JSON = Format("Whisper or AWS JSON", (".json",), recognize, read, shows_overlaps=False)
