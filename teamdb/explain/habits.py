"""Suggestions that repeat through a recording, merged into habits."""

from collections import Counter, defaultdict
from typing import Any

from teamdb.behaviors import as_measured
from teamdb.explain.editing.states import Edit, States

_SHARE_FOR_AN_ANSWER = 2 / 3


def speakers_before(states: States, edit: Edit) -> set[str]:
    """The roles, or else the names, of the others who speak in the edit's window, or unanswered in the one before."""
    was_silent = edit.t > 0 and not states.speaking[edit.t - 1, edit.slot]
    first = edit.t - 1 if was_silent else edit.t
    spoke = states.speaking[first : edit.t + 1].any(0)
    return {
        member.role or member.name for slot, member in enumerate(states.members) if spoke[slot] and slot != edit.slot
    }


def name_habits(rows: list[dict[str, Any]], speakers_of_rows: list[set[str]]) -> None:
    """Give each row its `habit` and the number of `moments` that share it."""
    alike = defaultdict(list)
    for row, speakers in zip(rows, speakers_of_rows, strict=True):
        alike[row["member"], row["change"]].append((row, speakers))
    for repeats in alike.values():
        answered = _usually_before([speakers for _, speakers in repeats])
        for row, speakers in repeats:
            row["habit"] = _habit(row, answered if answered in speakers else None)
    counts = Counter((row["member"], row["habit"]) for row in rows)
    for row in rows:
        row["moments"] = counts[row["member"], row["habit"]]


def _usually_before(moments: list[set[str]]) -> str | None:
    """The other member who has just spoken in most of these moments, and in two at least."""
    counts = Counter(speaker for speakers in moments for speaker in sorted(speakers))
    for speaker, count in counts.most_common(1):
        if count >= max(2, _SHARE_FOR_AN_ANSWER * len(moments)):
            return speaker
    return None


def _habit(row: dict[str, Any], answered: str | None) -> str:
    if row["change"] == "voice":
        return f"speak {_difference(row['behavior_from'], row['behavior_to'])}"
    if row["change"] == "stay_silent":
        return "hold back"
    return f"answer {answered}" if answered else "speak up"


def _difference(before: str, after: str) -> str:
    """
    >>> _difference("Dominant-Aggressive", "Quiet Authority")
    'quieter, clearer'
    """
    old_words = as_measured(before).split(", ")
    return ", ".join(word for word in as_measured(after).split(", ") if word not in old_words) or "in the same voice"
