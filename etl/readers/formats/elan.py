"""ELAN. A speaker is a top-level tier, and the tiers that depend on it become columns of its utterances."""

import re
from bisect import bisect_right
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import pandas as pd

from teamdb.etl.intake.markup import read_xml
from teamdb.etl.intake.reading import Reading
from teamdb.etl.readers.format import Content, Format, Match
from teamdb.etl.readers.tiers import speaker_tiers
from teamdb.etl.readers.utterances import Utterance, utterance_table
from teamdb.etl.sheets.headers import ALIASES, snake_case

_ROOT = re.compile(r"\s*(?:<[?!][^>]*>\s*)*<ANNOTATION_DOCUMENT\b")


def recognize(content: Content) -> Match:
    return Match.certain_if(_ROOT.match(content.text[:10_000]))


def read(path: Path, reading: Reading) -> pd.DataFrame:
    import pympi

    file = reading.name(path)
    read_xml(path, reading, "ELAN file")
    try:
        document = pympi.Eaf(str(path), suppress_version_warning=True)
        origins = {_media_name(media): int(media.get("TIME_ORIGIN") or 0) for media in document.media_descriptors}
    except OSError:
        raise
    except Exception:  # The library raises plain Exception for a file that it cannot parse.
        raise reading.unreadable(path, "this is not a whole ELAN file. Check that ELAN opens it.") from None
    reading.media_origins_ms[file] = origins
    participants = {
        tier: _participant(document, tier)
        for tier, (aligned, _, attributes, _) in document.tiers.items()
        if aligned and not attributes.get("PARENT_REF")
    }
    utterances: list[Utterance] = []
    for tier in speaker_tiers(path, reading, participants):
        by_annotation = _spoken(document, tier, file, reading)
        _add_dependents(document, tier, tier, by_annotation, file, reading)
        utterances += by_annotation.values()
    return utterance_table(file, utterances)


def _participant(document: Any, tier: str) -> str:
    _, _, attributes, _ = document.tiers[tier]
    return attributes.get("PARTICIPANT", "")


def _media_name(media: dict[str, str]) -> str:
    return PurePosixPath(unquote(media.get("MEDIA_URL", "")).replace("\\", "/")).name.lower()


def _spoken(document: Any, tier: str, file: str, reading: Reading) -> dict[str, Utterance]:
    """The tier's utterances by annotation id. A tier such as Ana_speech, whose participant is Ana, is named Ana."""
    participant = _participant(document, tier).strip()
    member = participant if participant and _without(tier, [participant]) != snake_case(tier) else tier
    aligned, *_ = document.tiers[tier]
    utterances = {}
    for key, (start, end, text, _) in aligned.items():
        start_ms = document.timeslots.get(start)
        end_ms = document.timeslots.get(end)
        place = f"tier {tier}, annotation {key}"
        if start_ms is None or end_ms is None:
            reading.fault(file, place, "the annotation has no time. Align it in ELAN.")
        else:
            utterances[key] = Utterance(member, start_ms / 1000, end_ms / 1000, text, place)
    return utterances


def _add_dependents(
    document: Any, speaker: str, parent: str, owners: dict[str, Utterance], file: str, reading: Reading
) -> None:
    """Give the values of each tier below `parent` to their utterances. `owners` has each annotation's utterance."""
    speaker_names = [speaker, _participant(document, speaker)]
    for tier, (_, _, attributes, _) in document.tiers.items():
        if attributes.get("PARENT_REF") != parent or not owners:
            continue
        column = _without(tier, speaker_names) or snake_case(attributes.get("LINGUISTIC_TYPE_REF", "")) or "annotation"
        renamed = [field for field, header in reading.settings.columns.items() if snake_case(header) == column]
        column = renamed[0] if renamed else column
        field = _field(column, has_text=any(utterance.text for utterance in owners.values()))
        reading.uses.append((file, tier, field or f"utterance property {column}"))

        annotations = _annotations(document, tier, owners)
        for utterance, value in annotations.values():
            if field:
                setattr(utterance, field, f"{getattr(utterance, field)} {value}".strip())
            else:
                utterance.extras[column] = f"{utterance.extras.get(column, '')} {value}".strip()
        tier_owners = {key: utterance for key, (utterance, _) in annotations.items()}
        _add_dependents(document, speaker, tier, tier_owners, file, reading)


def _field(column: str, *, has_text: bool) -> str | None:
    """The field of an utterance that a dependent tier fills, if it is no further column."""
    if column in ALIASES["addressee"]:
        return "addressee"
    if column in ALIASES["text"] and not has_text:
        return "text"
    return None


def _annotations(document: Any, tier: str, owners: dict[str, Utterance]) -> dict[str, tuple[Utterance, str]]:
    """For each annotation of a dependent tier, its utterance and its value."""
    aligned, referring, *_ = document.tiers[tier]
    annotations = {key: (owners[parent], value) for key, (parent, value, *_) in referring.items() if parent in owners}
    in_order = sorted(owners.values(), key=lambda utterance: utterance.start_s)
    starts_s = [utterance.start_s for utterance in in_order]
    position = 0
    for key, (start, _, value, _) in aligned.items():
        start_ms = document.timeslots.get(start)
        # A subdivision without a time of its own belongs with the one before it.
        if start_ms is not None:
            position = max(bisect_right(starts_s, start_ms / 1000) - 1, 0)
        annotations[key] = (in_order[position], value)
    return annotations


def _without(tier: str, names: list[str]) -> str:
    """A tier's name without its speaker's.

    >>> _without("vcm@CHI", ["CHI"]), _without("A_Words", ["Aleph Alpha", "A"])
    ('vcm', 'words')
    """
    name = snake_case(tier)
    for speaker in filter(None, map(snake_case, names)):
        name = re.sub(rf"(^|_){re.escape(speaker)}(_|$)", "_", name).strip("_")
    return name


ELAN = Format("ELAN", (".eaf",), recognize, read)
