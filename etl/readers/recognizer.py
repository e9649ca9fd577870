"""JSON from speech recognizers: Whisper and WhisperX (`segments`), and AWS Transcribe (`results`)."""

import json
import math
from bisect import bisect_right
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from teamdb.etl.intake.reading import Reading
from teamdb.etl.readers.utterances import Utterance, utterance_table


def read(path: Path, reading: Reading) -> pd.DataFrame:
    try:
        document = json.loads(reading.text(path))
    except json.JSONDecodeError as error:
        raise reading.unreadable(path, f"this is not valid JSON: {error.msg}.", error.lineno) from None
    except RecursionError:
        raise reading.unreadable(path, "this JSON is nested too deeply to be a transcript.") from None
    try:
        is_aws = isinstance(document, dict) and "results" in document
        segments = (
            _aws(document["results"]) if is_aws else document["segments"] if isinstance(document, dict) else document
        )
        numbered = list(enumerate(segments, 1))
    except (KeyError, IndexError, TypeError, ValueError, AttributeError):
        cause = "this JSON has neither Whisper's segments nor AWS Transcribe's results with speaker labels."
        raise reading.unreadable(path, cause) from None
    utterances = []
    for number, segment in numbered:
        try:
            utterances.append(_utterance(segment, f"segment {number}"))
        except (KeyError, TypeError, ValueError, AttributeError):
            reading.fault(reading.name(path), f"segment {number}", "a segment needs a start and an end, in seconds.")
    return utterance_table(reading.name(path), utterances)


def _utterance(segment: dict[str, Any], place: str) -> Utterance:
    start_s, end_s = float(segment["start"]), float(segment["end"])
    if not math.isfinite(start_s + end_s):
        raise ValueError
    words = segment.get("words") or []
    # The segment's own text comes first, because alignment leaves numerals and the like without times.
    text = segment.get("text") or " ".join(str(word.get("word", "")).strip() for word in words)
    speakers = [segment.get("speaker"), *dict(Counter(word.get("speaker") for word in words).most_common())]
    member = next((speaker for speaker in speakers if speaker is not None), "")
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
    starts, at = [turn["start"] for turn in turns], 0
    for item in results.get("items", []):
        if is_word := "start_time" in item:
            at = max(bisect_right(starts, float(item["start_time"])) - 1, 0)
        turns[at]["text"] += " " * is_word + item["alternatives"][0]["content"]
    return turns


def _aws_turn(turn: dict[str, Any]) -> dict[str, Any]:
    return {
        "start": float(turn["start_time"]),
        "end": turn["end_time"],
        "speaker": turn.get("speaker_label"),
        "text": "",
    }
