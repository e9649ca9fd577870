"""ELAN. A speaker is a top-level tier, and the tiers that depend on it become columns of its utterances."""

import re
from bisect import bisect_right
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pympi

from teamdb.etl.intake.markup import read_xml
from teamdb.etl.intake.reading import Reading
from teamdb.etl.readers.tiers import speaker_tiers
from teamdb.etl.readers.utterances import Utterance, utterance_table
from teamdb.etl.sheets.headers import ALIASES, snake_case


def read(path: Path, reading: Reading) -> pd.DataFrame:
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
    attributes = {name: tier[2] for name, tier in document.tiers.items()}
    filled = [name for name, tier in document.tiers.items() if tier[0] and not attributes[name].get("PARENT_REF")]
    utterances: list[Utterance] = []
    for tier in speaker_tiers(path, reading, {name: attributes[name].get("PARTICIPANT", "") for name in filled}):
        own = _spoken(document, tier, file, reading)
        _add_dependents(document, tier, tier, own, file, reading)
        utterances += own.values()
    return utterance_table(file, utterances)


def _media_name(media: dict[str, str]) -> str:
    return PurePosixPath(unquote(media.get("MEDIA_URL", "")).replace("\\", "/")).name.lower()


def _spoken(document: Any, tier: str, file: str, reading: Reading) -> dict[str, Utterance]:
    """The tier's utterances by annotation id. A tier such as Ana_speech, whose participant is Ana, is named Ana."""
    participant = document.tiers[tier][2].get("PARTICIPANT", "").strip()
    member = participant if participant and _without(tier, [participant]) != snake_case(tier) else tier
    utterances = {}
    for key, (start, end, text, _) in document.tiers[tier][0].items():
        start_ms, end_ms, place = (
            document.timeslots.get(start),
            document.timeslots.get(end),
            f"tier {tier}, annotation {key}",
        )
        if start_ms is None or end_ms is None:
            reading.fault(file, place, "the annotation has no time. Align it in ELAN.")
        else:
            utterances[key] = Utterance(member, start_ms / 1000, end_ms / 1000, text, place)
    return utterances


def _add_dependents(
    document: Any, speaker: str, parent: str, owners: dict[str, Utterance], file: str, reading: Reading
) -> None:
    """Give the values of each tier below `parent` to their utterances. `owners` has each annotation's utterance."""
    in_order = sorted(owners.values(), key=lambda utterance: utterance.start_s)
    starts = [utterance.start_s for utterance in in_order]
    names = [speaker, document.tiers[speaker][2].get("PARTICIPANT", "")]
    for tier, (aligned, referring, attributes, _) in document.tiers.items():
        if attributes.get("PARENT_REF") != parent or not owners:
            continue
        found = {key: (owners[of], value) for key, (of, value, *_) in referring.items() if of in owners}
        at = 0
        for key, (start, _, value, _) in aligned.items():
            # A subdivision without a time of its own belongs with the one before it.
            if (start_ms := document.timeslots.get(start)) is not None:
                at = max(bisect_right(starts, start_ms / 1000) - 1, 0)
            found[key] = (in_order[at], value)
        column = _without(tier, names) or snake_case(attributes.get("LINGUISTIC_TYPE_REF", "")) or "annotation"
        column = next((f for f, own in reading.settings.columns.items() if snake_case(own) == column), column)
        is_text = column in ALIASES["text"] and not any(utterance.text for utterance in in_order)
        field = "addressee" if column in ALIASES["addressee"] else "text" if is_text else None
        reading.uses.append((file, tier, field or f"utterance property {column}"))
        for utterance, value in found.values():
            if field:
                setattr(utterance, field, f"{getattr(utterance, field)} {value}".strip())
            else:
                utterance.extras[column] = f"{utterance.extras.get(column, '')} {value}".strip()
        _add_dependents(document, speaker, tier, {key: owner for key, (owner, _) in found.items()}, file, reading)


def _without(tier: str, names: list[str]) -> str:
    """A tier's name without its speaker's.

    >>> _without("vcm@CHI", ["CHI"]), _without("A_Words", ["Aleph Alpha", "A"])
    ('vcm', 'words')
    """
    name = snake_case(tier)
    for own in filter(None, map(snake_case, names)):
        name = re.sub(rf"(^|_){re.escape(own)}(_|$)", "_", name).strip("_")
    return name
