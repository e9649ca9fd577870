"""Suggestions that repeat through a recording, merged into habits."""

from collections import Counter, defaultdict
from typing import Any

from teamdb.behaviors import as_measured
from teamdb.explain.editing.edits import Edit, States


def speakers_before(own: States, edit: Edit) -> set[str]:
    """The roles, or else the names, of the others who speak in the edit's window, or unanswered in the one before."""
    unanswered = edit.t > 0 and not own.speaking[edit.t - 1, edit.slot]
    spoke = own.speaking[edit.t - unanswered : edit.t + 1].any(0)
    return {member.role or member.name for slot, member in enumerate(own.members) if spoke[slot] and slot != edit.slot}


def name_habits(rows: list[dict[str, Any]], before: list[set[str]]) -> None:
    """Give each row its `habit` and the number of `moments` that share it.

    Speech is called an answer where the same other member has just spoken in at least two thirds of the moments.
    """
    alike = defaultdict(list)
    for row, speakers in zip(rows, before, strict=True):
        alike[row["member"], row["change"]].append((row, speakers))
    for (_, change), own in alike.items():
        heard = Counter(speaker for _, speakers in own for speaker in sorted(speakers)).most_common(1)
        answered = heard[0][0] if heard and heard[0][1] >= max(2, 2 * len(own) / 3) else None
        for row, speakers in own:
            if change == "voice":
                row["habit"] = f"speak {_difference(row['behavior_from'], row['behavior_to'])}"
            else:
                speak = f"answer {answered}" if answered in speakers else "speak up"
                row["habit"] = speak if change == "speak" else "hold back"
    counts = Counter((row["member"], row["habit"]) for row in rows)
    for row in rows:
        row["moments"] = counts[row["member"], row["habit"]]


def _difference(before: str, after: str) -> str:
    """
    >>> _difference("Dominant-Aggressive", "Quiet Authority")
    'quieter, clearer'
    """
    old = as_measured(before).split(", ")
    return ", ".join(word for word in as_measured(after).split(", ") if word not in old) or "in the same voice"
