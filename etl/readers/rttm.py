"""RTTM, as diarizers write it: SPEAKER file channel start duration <NA> <NA> name <NA> <NA>."""

from pathlib import Path

import pandas as pd

from teamdb.etl.intake.reading import Reading
from teamdb.etl.readers.utterances import Utterance, one_recording, utterance_table
from teamdb.etl.sheets import cells

# NIST's other record types, which hold no turns of speech.
_OTHER_TYPES = {
    *("SPKR-INFO", "SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH"),
    *("FILLER", "EDIT", "IP", "SU", "CB", "A/P"),
}


def read(path: Path, reading: Reading) -> pd.DataFrame:
    # The field's parsers take columns by position, so a space in a file id silently shifts the times.
    file, utterances = reading.name(path), []
    for line, text in enumerate(reading.text(path).split("\n"), 1):
        fields = text.split()
        if not fields or fields[0].startswith((";", "#")) or fields[0].upper() in _OTHER_TYPES:
            continue
        try:
            utterances.append(_utterance(fields, line))
        except ValueError as error:
            reading.fault(file, line, str(error))
    return utterance_table(file, one_recording(utterances))


def _utterance(fields: list[str], line: int) -> Utterance:
    if fields[0].upper() != "SPEAKER":
        raise ValueError(f"an RTTM line begins with SPEAKER, not {fields[0][:30]}.")
    shifted = len(fields) >= 8 and (
        (fields[5] != "<NA>" and cells.is_number(fields[5], ".")) or (len(fields) > 8 and _is_name(fields[8]))
    )
    if shifted or not 8 <= len(fields) <= 10:
        raise ValueError(
            f"the line's {len(fields)} fields are not SPEAKER file channel start duration <NA> <NA> name <NA> <NA>.\n"
            "A file id or a speaker's name cannot hold a space."
        )
    start_s, duration_s = (_seconds(what, text) for what, text in (("start", fields[3]), ("duration", fields[4])))
    member = "" if fields[7].upper() == "<NA>" else fields[7]
    return Utterance(member, start_s, start_s + duration_s, line=line, recording=fields[1])


def _is_name(confidence: str) -> bool:
    return confidence.casefold() not in cells.BLANKS and not cells.is_number(confidence, ".")


def _seconds(what: str, text: str) -> float:
    try:
        return cells.number(text.replace(",", "."), ".")
    except ValueError as error:
        raise ValueError(f'the {what} is "{text[:30]}", which {error}.') from None
