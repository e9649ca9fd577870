"""WebVTT and SRT. Speakers come as <v Name> (Teams), "[Name]: " (WhisperX) or "Name: " (Zoom)."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import pandas as pd

from teamdb.etl.intake.reading import Reading
from teamdb.etl.readers.format import Content, Format, Growth, Match
from teamdb.etl.readers.utterances import Utterance, utterance_table

_TIMING = re.compile(r"\s*([\d:.,]+)\s*-->\s*([\d:.,]+)")
# A line that is meant as a cue's times, even if they or its arrow are damaged.
_MEANT_AS_TIMING = re.compile(r"\s*\d+:\d+[\d:.,]*\s*[-–—>→]+\s*\d+:\d+|\s*\d.*-->")
_VOICE = re.compile(r"<v(?:\.[\w.]+)?\s+([^<>]+)>")
# Only the tags of the two formats are markup. Anything else in angle brackets was said, or typed by a transcriber.
_TAG = re.compile(r"</?(?:[biuvc]|ruby|rt|lang|font)(?:[.\s][^<>]*)?>|<\d[\d:.]+>|\{\\an?\d+\}", re.IGNORECASE)
_BRACKETED = re.compile(r"\[([^\[\]]{1,80})\]\s*:\s*(.*)", re.DOTALL)
_PLAIN = re.compile(r"(?:>>|-)?\s*([^:\n]{1,80}?)\s*:(?:\s+(.*)|$)", re.DOTALL)
_NOT_NAMES = {"note", "warning", "example", "question", "answer", "step", "remember", "first", "second", "okay", "so"}


def recognize_webvtt(content: Content) -> Match:
    return Match.certain_if(_has_webvtt_heading(content) or _opens_with_a_cue(content))


def recognize_srt(content: Content) -> Match:
    return Match.certain_if(_opens_with_a_cue(content) and not _has_webvtt_heading(content))


def _has_webvtt_heading(content: Content) -> bool:
    return any(line.startswith("WEBVTT") for line in content.filled_top[:1])


def _opens_with_a_cue(content: Content) -> bool:
    """A cue's times are its first line, or follow its number."""
    return any(_TIMING.match(line) for line in content.filled_top[:2])


def complete_cues(lines: Sequence[str]) -> int:
    """A cue is complete at a blank line."""
    return max((number for number, line in enumerate(lines, 1) if not line.strip()), default=0)


def read(path: Path, reading: Reading, *, is_srt: bool = False) -> pd.DataFrame:
    cues = list(_cues(path, reading))
    if any(_VOICE.search(cue.text) for cue in cues):
        utterances = [utterance for cue in cues for utterance in _voices(cue)]
    else:
        utterances = _prefixed([replace(cue, text=_plain(cue.text)) for cue in cues], is_srt)
    return utterance_table(reading.name(path), utterances)


def _cues(path: Path, reading: Reading) -> Iterator[Utterance]:
    lines = reading.text(path).split("\n")
    timings = [index for index, line in enumerate(lines) if _MEANT_AS_TIMING.match(line)]
    for index, next_index in pairwise([*timings, len(lines)]):
        times = _times_s(lines[index])
        if times is None:
            reading.fault(reading.name(path), index + 1, "a cue's times are written as 00:01:02.500 --> 00:01:04.000.")
            continue
        start_s, end_s = times
        text = _payload(lines[index + 1 : next_index], before_a_cue=next_index < len(lines))
        yield Utterance("", start_s, end_s, text, index + 1)


def _times_s(line: str) -> list[float] | None:
    """The parsing library passes over a damaged cue in silence, so it is given one cue at a time."""
    import webvtt

    timing = _TIMING.match(line)
    if not timing:
        return None
    try:
        cue = webvtt.Caption(*map(_with_fraction, timing.groups()))
    except webvtt.errors.MalformedCaptionError:
        return None
    return [time.in_seconds() + time.milliseconds / 1000 for time in (cue.start_time, cue.end_time)]


def _with_fraction(time: str) -> str:
    time = time.replace(",", ".")
    return time if "." in time else f"{time}.0"


def _payload(lines: list[str], *, before_a_cue: bool) -> str:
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
    unnamed, *names_and_texts = map(_plain, _VOICE.split(cue.text))
    parts = list(zip(names_and_texts[::2], names_and_texts[1::2], strict=True))
    if unnamed.strip("- ") or not parts:
        parts.insert(0, ("", unnamed))
    return [replace(cue, member=name, text=text) for name, text in parts]


def _prefixed(cues: list[Utterance], is_srt: bool) -> list[Utterance]:
    """The cues, with the name that begins each as its speaker."""
    if any(_BRACKETED.match(cue.text) for cue in cues):
        return [_with_speaker(cue, _BRACKETED.match(cue.text)) for cue in cues]

    prefixes = [_PLAIN.match(cue.text) for cue in cues]
    counts = Counter(prefix[1] for prefix in prefixes if prefix)
    mostly_named = counts.total() >= 0.8 * len(cues)
    utterances = []
    for cue, prefix in zip(cues, prefixes, strict=True):
        is_named = prefix and _is_name(prefix[1], counts, mostly_named)
        utterances.append(_with_speaker(cue, prefix) if is_named else cue)
    if _names_run_on([utterance.member for utterance in utterances], is_srt):
        for earlier, utterance in pairwise(utterances):
            utterance.member = utterance.member or earlier.member
    return utterances


def _with_speaker(cue: Utterance, prefix: re.Match[str] | None) -> Utterance:
    return replace(cue, member=prefix[1], text=prefix[2] or "") if prefix else cue


def _names_run_on(names: list[str], is_srt: bool) -> bool:
    """Subtitles name a speaker once and then run on. Meeting software names every cue whose speaker it knows."""
    mostly_unnamed = 2 * names.count("") > len(names)
    repeats_a_name = any(first and first == second for first, second in pairwise(names))
    return mostly_unnamed or (is_srt and not repeats_a_name)


def _is_name(prefix: str, counts: Counter[str], mostly_named: bool) -> bool:
    """Whether the words before a colon are a speaker's name, and not the start of a sentence."""
    words = re.sub(r"\(.*?\)", "", prefix).split()
    if prefix.casefold() in _NOT_NAMES or len(words) > 8:
        return False
    capitalized = not any(word[0].islower() for word in words[:1] + words[-1:])
    return (capitalized and len(words) <= 4) or (mostly_named and (counts[prefix] > 1 or len(words) <= 2))


_GROWTH = Growth(complete_cues, head_lines=1)
WEBVTT = Format("WebVTT", (".vtt",), recognize_webvtt, read, shows_overlaps=False, growth=_GROWTH)
SRT = Format("SRT", (".srt",), recognize_srt, partial(read, is_srt=True), shows_overlaps=False, growth=_GROWTH)
