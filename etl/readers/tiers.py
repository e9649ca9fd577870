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
    file = reading.name(path)
    tiers = list(participants)
    named = reading.settings.speakers
    if named:
        chosen = [tier for tier in tiers if folded(tier) in map(folded, named)]
        cause = f"none of the speaker tiers is here, such as {named[0]}. {nearest(named[0], tiers)}"
    else:
        chosen = _likely_speakers(participants)
        cause = f"no tier looks like a speaker's: {', '.join(tiers)}. Name those that are with --speakers."
    if tiers and not chosen:
        raise reading.unreadable(path, cause)

    left_out = [tier for tier in tiers if tier not in chosen]
    note = f"{file}: the tiers read as members are {', '.join(chosen)}."
    if left_out:
        note += f" Left out: {', '.join(left_out)}."
    if not named:
        note += " If that is wrong, name the speakers' tiers with --speakers."
    if left_out or not named:
        reading.notes.append(note)
    reading.uses += [(file, tier, "member" if tier in chosen else "ignored") for tier in tiers]
    return chosen


def _likely_speakers(participants: Mapping[str, str]) -> list[str]:
    """Tiers of notes never count. Those with no participant, or of phonetics, count only if there are no others."""
    tiers = [tier for tier in participants if not _named_as(_NOTES, tier)]
    tiers = [tier for tier in tiers if participants[tier]] or tiers
    return [tier for tier in tiers if not _named_as(_PHONETIC, tier)] or tiers


def _named_as(kind: re.Pattern[str], tier: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tier)
    return any(kind.fullmatch(word) for word in re.findall(r"[^\W\d_]+", spaced.casefold()))
