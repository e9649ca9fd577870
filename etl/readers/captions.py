"""WebVTT and SRT. Speakers come as <v Name> (Teams), "[Name]: " (WhisperX) or "Name: " (Zoom)."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pandas as pd
import webvtt
from webvtt.errors import MalformedCaptionError

from teamdb.etl.intake.reading import Reading
from teamdb.etl.readers.utterances import Utterance, utterance_table

_TIMING = re.compile(r"\s*([\d:.,]+)\s*-->\s*([\d:.,]+)")
_BROKEN_TIMING = re.compile(r"\s*\d+:\d+[\d:.,]*\s*[-–—>→]+\s*\d+:\d+")
_VOICE = re.compile(r"<v(?:\.[\w.]+)?\s+([^<>]+)>")
# Only the tags of the two formats are markup. Anything else in angle brackets was said, or typed by a transcriber.
_TAG = re.compile(r"</?(?:[biuvc]|ruby|rt|lang|font)(?:[.\s][^<>]*)?>|<\d[\d:.]+>|\{\\an?\d+\}", re.IGNORECASE)
_BRACKETED = re.compile(r"\[([^\[\]]{1,80})\]\s*:\s*(.*)", re.DOTALL)
_PLAIN = re.compile(r"(?:>>|-)?\s*([^:\n]{1,80}?)\s*:(?:\s+(.*)|$)", re.DOTALL)
_NOT_NAMES = {"note", "warning", "example", "question", "answer", "step", "remember", "first", "second", "okay", "so"}


def read(path: Path, reading: Reading) -> pd.DataFrame:
    cues = list(_cues(path, reading))
    if any(_VOICE.search(cue.text) for cue in cues):
        utterances = [utterance for cue in cues for utterance in _voices(cue)]
    else:
        utterances = _prefixed([replace(cue, text=_plain(cue.text)) for cue in cues], path.suffix.lower() == ".srt")
    return utterance_table(reading.name(path), utterances)


def _cues(path: Path, reading: Reading) -> Iterator[Utterance]:
    """The parsing library passes over a damaged cue in silence, so it is given one cue at a time."""
    lines = reading.text(path).split("\n")
    timings = [at for at, line in enumerate(lines) if _BROKEN_TIMING.match(line) or re.match(r"\s*\d.*-->", line)]
    for at, following in pairwise([*timings, len(lines) + 1]):
        found = _TIMING.match(lines[at])
        times = (
            [time.replace(",", ".") + ".0" * (not re.search("[.,]", time)) for time in found.groups()]
            if found
            else ["", ""]
        )
        try:
            cue = webvtt.Caption(*times) if found else None
        except MalformedCaptionError:
            cue = None
        if cue is None:
            reading.fault(reading.name(path), at + 1, "a cue's times are written as 00:01:02.500 --> 00:01:04.000.")
            continue
        start_s, end_s = (time.in_seconds() + time.milliseconds / 1000 for time in (cue.start_time, cue.end_time))
        yield Utterance("", start_s, end_s, _payload(lines[at + 1 : following], following <= len(lines)), at + 1)


def _payload(lines: list[str], before_a_cue: bool) -> str:
    """A cue's text, from the lines up to the next cue's times: without that cue's identifier, and without comments."""
    blocks = re.split(r"\n\s*\n", "\n".join(["", *lines]).rstrip(" "))
    if before_a_cue and len(blocks) > 1 and lines[-1].strip():
        blocks.pop()
    elif before_a_cue and len(lines) > 1 and lines[-1].strip().isdigit():
        blocks[-1] = blocks[-1].rpartition("\n")[0]
    return " ".join(block for block in blocks if not re.match(r"(NOTE|STYLE|REGION)\b", block)).strip()


def _plain(text: str) -> str:
    return " ".join(html.unescape(_TAG.sub("", text)).split())


def _voices(cue: Utterance) -> list[Utterance]:
    before, *parts = _VOICE.split(cue.text)
    spoken = [(_plain(name), _plain(text)) for name, text in zip(parts[::2], parts[1::2], strict=True)]
    unnamed = [("", _plain(before))] if _plain(before).strip("- ") or not spoken else []
    return [replace(cue, member=name, text=text) for name, text in unnamed + spoken]


def _prefixed(cues: list[Utterance], is_srt: bool) -> list[Utterance]:
    bracketed = any(_BRACKETED.match(cue.text) for cue in cues)
    matches = [(_BRACKETED if bracketed else _PLAIN).match(cue.text) for cue in cues]
    counts = Counter(found[1] for found in matches if found)
    mostly = counts.total() >= 0.8 * len(cues)
    names = [found[1] if found and (bracketed or _is_name(found[1], counts, mostly)) else "" for found in matches]

    # Subtitles name a speaker once and then run on. Meeting software names every cue whose speaker it knows.
    repeats = any(first and first == second for first, second in pairwise(names))
    runs_on = not bracketed and (2 * sum(map(bool, names)) < len(cues) or (is_srt and not repeats))
    utterances, current = [], ""
    for cue, found, name in zip(cues, matches, names, strict=True):
        current = name or (current if runs_on else "")
        utterances.append(replace(cue, member=current, text=(found[2] or "") if found and name else cue.text))
    return utterances


def _is_name(prefix: str, counts: Counter[str], mostly_named: bool) -> bool:
    """Whether the words before a colon are a speaker's name, and not the start of a sentence."""
    words = re.sub(r"\(.*?\)", "", prefix).split()
    if prefix.casefold() in _NOT_NAMES or len(words) > 8:
        return False
    capitalized = not any(word[0].islower() for word in words[:1] + words[-1:])
    return (capitalized and len(words) <= 4) or (mostly_named and (counts[prefix] > 1 or len(words) <= 2))
