"""Which tiers of an ELAN file or a TextGrid are people."""

import re
from collections.abc import Mapping
from pathlib import Path

from teamdb.errors import nearest
from teamdb.etl.intake.reading import Reading
from teamdb.names import folded

_NOTES = re.compile(
    r"notes?|notiz(en)?|comments?|commentaires?|kommentare?|remarks?|remember|memos?|observations?|annotations?|todo"
    r"|codes?|coding|context|events?|phases?|tasks?|topics?|scenes?|episodes?|activit(y|ies)|actions?|ratings?"
    r"|gestures?|gaze|noises?|silences?|pauses?|translations?|gloss(es)?|labels?|markers?"
)
_PHONETIC = re.compile(r"phones?|phonemes?|phonetic|syllables?|words?|tones?")


def speaker_tiers(path: Path, reading: Reading, participants: Mapping[str, str]) -> list[str]:
    """From each filled top-level tier and the participant that the file gives it, the tiers that hold speech.

    Unless the study names them, the choice is said aloud, because a tier's name cannot prove that it is a person.
    """
    file, tiers = reading.name(path), list(participants)
    if wanted := {folded(name) for name in reading.settings.speakers}:
        chosen = [tier for tier in tiers if folded(tier) in wanted]
        if tiers and not chosen:
            first = reading.settings.speakers[0]
            raise reading.unreadable(
                path, f"none of the speaker tiers is here, such as {first}. {nearest(first, tiers)}"
            )
    else:
        chosen = [tier for tier in tiers if not _named_as(_NOTES, tier)]
        chosen = [tier for tier in chosen if participants[tier]] or chosen
        chosen = [tier for tier in chosen if not _named_as(_PHONETIC, tier)] or chosen
        if tiers and not chosen:
            cause = f"no tier looks like a speaker's: {', '.join(tiers)}. Name those that are with --speakers."
            raise reading.unreadable(path, cause)
    left_out = [tier for tier in tiers if tier not in chosen]
    if not wanted or left_out:
        reading.notes.append(
            f"{file}: the tiers read as members are {', '.join(chosen)}."
            + (f" Left out: {', '.join(left_out)}." if left_out else "")
            + ("" if wanted else " If that is wrong, name the speakers' tiers with --speakers.")
        )
    reading.uses += [(file, tier, "member" if tier in chosen else "ignored") for tier in tiers]
    return chosen


def _named_as(kind: re.Pattern[str], tier: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tier)
    return any(kind.fullmatch(word) for word in re.findall(r"[^\W\d_]+", spaced.casefold()))
