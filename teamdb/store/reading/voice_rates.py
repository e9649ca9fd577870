"""Keeping voice values that were measured at one common sample rate apart from those measured at each file's own.

Loudness depends on the rate, so a model that saw both kinds would learn which kind it is looking at.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from teamdb.errors import TeamdbError, some
from teamdb.store.reading.catalog import Study

if TYPE_CHECKING:
    from teamdb.store.database import Database

# The property of a recording whose audio was measured at the common rate.
RATE_PROPERTY = "voice_rate_hz"
# The entry of `Study.extraction` with the digests of the recordings that were measured at their files' rates.
# A recording that is loaded again gets another digest, so the list stays right however far a load gets.
AT_FILE_RATE = "measured_at_file_rate"


def refuse_mixed_voice(db: Database, study: Study) -> None:
    """Raise if the study holds both kinds, as it does after a load of all its recordings was cut off."""
    digests = study.extraction.get(AT_FILE_RATE)
    if not digests:
        return
    stored = db.read("graph/voice-rates", study=study.name)
    at_file_rate = [row["name"] for row in stored if row["digest"] in digests]
    if at_file_rate and any(row["rate_hz"] for row in stored):
        raise TeamdbError(mixture_message(study.name, at_file_rate))


def mixture_message(study: str, at_file_rate: Sequence[str]) -> str:
    return (
        f"In the study {study}, an earlier teamdb measured voice at each audio file's own sample rate "
        f"({some(at_file_rate)}). Those values cannot be compared with ones measured at 16 kHz.\n"
        "Load all of the study's recordings again, in one load and with their audio. Then train its models again."
    )
