"""Whether a transcript is a correction of a stored one, or is of another meeting."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches

from teamdb.store.graph import Properties

# A correction keeps at least this share of the stored talk.
_KEPT = 0.5
# So many lines do not agree by chance, whoever is said to have spoken them.
_TELLING_LINES = 10
# Any two long meetings share most of their words, and few runs of three.
_LONG_WORDS = 40
_RUN = 3
_SAME_TIME_S = 0.25
_NEAR_S = 2
_GENERIC = re.compile(r"(speaker|spk|participant|person|unknown|[a-z])?[\W_]*(\d+|[a-z])")


@dataclass(frozen=True)
class _Line:
    member: str
    start_s: float
    end_s: float
    words: list[str]


def is_another_meeting(stored: list[Properties], incoming: list[Properties]) -> bool:
    """Judged from both sets of utterances: by the words, by their times, and in a very short one by the speakers."""
    before = _lines(stored)
    after = _lines(incoming)
    if not before or not after:
        return bool(before)
    if len(before) < _TELLING_LINES and _are_strangers(before, after):
        return True
    shifts_s = {0, after[0].start_s - before[0].start_s, after[-1].start_s - before[-1].start_s}
    return not (any(_same_lines(before, after, shift_s) for shift_s in shifts_s) or _same_words(before, after))


def _lines(utterances: list[Properties]) -> list[_Line]:
    lines = [
        _Line(str(said.get("member")).casefold(), said["start_s"], said["end_s"], _words(str(said.get("text", ""))))
        for said in utterances
        if all(isinstance(said.get(side), int | float) for side in ("start_s", "end_s"))
    ]
    return sorted(lines, key=lambda line: line.start_s)


def _words(text: str) -> list[str]:
    """Chinese and Japanese put no spaces between words, so there each character counts as one."""
    return re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", text.casefold())


def _are_strangers(before: list[_Line], after: list[_Line]) -> bool:
    named = {line.member for line in before if not _GENERIC.fullmatch(line.member)}
    speakers = {line.member for line in after}
    return bool(named) and not any(get_close_matches(name, speakers) for name in named)


def _same_lines(before: list[_Line], after: list[_Line], shift_s: float) -> bool:
    """Whether enough lines are still there, once the clock is moved by `shift_s`."""
    starts_s = [line.start_s - shift_s for line in after]
    speakers = {line.member for line in after}
    kept = 0
    lengths_ms = []
    for old in before:
        near = after[bisect_left(starts_s, old.start_s - _NEAR_S) : bisect_left(starts_s, old.start_s + _NEAR_S)]
        timed_alike = [new for new in near if _is_timed_alike(old, new, shift_s)]
        if any(new.member == old.member or old.member not in speakers for new in timed_alike):
            lengths_ms.append(round(1000 * (old.end_s - old.start_s)))
            both_have_words = old.words and any(new.words for new in timed_alike)
            if not both_have_words or _is_worded_alike(old, near):
                kept += 1
        elif _is_worded_alike(old, near):
            kept += 1
    # Some shift brings any one line onto another.
    enough = max(_KEPT * len(before), 2 if shift_s else 1)
    # Lines of many lengths that keep their times are the same talk in other words, such as a translation.
    return kept >= enough or (len(lengths_ms) >= enough and len(set(lengths_ms)) >= _TELLING_LINES)


def _is_timed_alike(old: _Line, new: _Line, shift_s: float) -> bool:
    slack_s = max(_SAME_TIME_S, (old.end_s - old.start_s) / 5)
    return max(abs(new.start_s - shift_s - old.start_s), abs(new.end_s - shift_s - old.end_s)) <= slack_s


def _is_worded_alike(old: _Line, near: list[_Line]) -> bool:
    return any(SequenceMatcher(None, old.words, new.words).ratio() >= _KEPT for new in near if new.words)


def _same_words(before: list[_Line], after: list[_Line]) -> bool:
    """Whether enough words are still there in their order, however they are timed and split into lines."""
    old_words = [word for line in before for word in line.words]
    new_words = [word for line in after for word in line.words]
    run_length = _RUN if len(old_words) >= _LONG_WORDS else 1
    matcher = SequenceMatcher(None, _runs(old_words, run_length), _runs(new_words, run_length))
    kept_positions: set[int] = set()
    for start, _, run_count in matcher.get_matching_blocks():
        if run_count:
            kept_positions.update(range(start, start + run_count + run_length - 1))
    return bool(old_words) and len(kept_positions) >= _KEPT * len(old_words)


def _runs(words: list[str], length: int) -> list[tuple[str, ...]]:
    return [tuple(words[start : start + length]) for start in range(len(words) - length + 1)]
