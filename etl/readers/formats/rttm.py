"""RTTM, as diarizers write it: SPEAKER file channel start duration <NA> <NA> name <NA> <NA>."""

from pathlib import Path

import pandas as pd

from teamdb.etl.intake.reading import Reading
from teamdb.etl.readers.format import Content, Format, Growth, Match
from teamdb.etl.readers.utterances import Utterance, one_recording, utterance_table
from teamdb.etl.sheets import cells

# NIST's other record types, which hold no turns of speech.
_OTHER_TYPES = {
    *("SPKR-INFO", "SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH"),
    *("FILLER", "EDIT", "IP", "SU", "CB", "A/P"),
}


def recognize(content: Content) -> Match:
    records = [fields for fields in map(str.split, content.filled_top) if not _is_comment(fields)]
    fitting = [fields for fields in records if len(fields) >= 8 and fields[0] in {"SPEAKER", *_OTHER_TYPES}]
    return Match.certain_if(2 * len(fitting) > len(records) and any("<NA>" in fields for fields in fitting))


def read(path: Path, reading: Reading) -> pd.DataFrame:
    # The field's parsers take columns by position, so a space in a file id silently shifts the times.
    file = reading.name(path)
    utterances = []
    for line, text in enumerate(reading.text(path).split("\n"), 1):
        fields = text.split()
        if not fields or _is_comment(fields) or fields[0].upper() in _OTHER_TYPES:
            continue
        try:
            utterances.append(_utterance(fields, line))
        except ValueError as error:
            reading.fault(file, line, str(error))
    return utterance_table(file, one_recording(utterances))


def _is_comment(fields: list[str]) -> bool:
    return fields[0].startswith((";", "#"))


def _utterance(fields: list[str], line: int) -> Utterance:
    if fields[0].upper() != "SPEAKER":
        raise ValueError(f"an RTTM line begins with SPEAKER, not {fields[0][:30]}.")
    if not 8 <= len(fields) <= 10 or _is_shifted(fields):
        raise ValueError(
            f"the line's {len(fields)} fields are not SPEAKER file channel start duration <NA> <NA> name <NA> <NA>.\n"
            "A file id or a speaker's name cannot hold a space."
        )
    _, recording, _, start, duration, _, _, name, *_ = fields
    start_s = _seconds("start", start)
    end_s = start_s + _seconds("duration", duration)
    member = "" if name.upper() == "<NA>" else name
    return Utterance(member, start_s, end_s, line=line, recording=recording)


def _is_shifted(fields: list[str]) -> bool:
    """A space in the file id puts a number after the duration, and one in the name puts a word after that."""
    number_after_duration = fields[5] != "<NA>" and cells.is_number(fields[5], ".")
    return number_after_duration or (len(fields) > 8 and _is_name(fields[8]))


def _is_name(confidence: str) -> bool:
    return confidence.casefold() not in cells.BLANKS and not cells.is_number(confidence, ".")


def _seconds(what: str, text: str) -> float:
    try:
        return cells.number(text.replace(",", "."), ".")
    except ValueError as error:
        raise ValueError(f'the {what} is "{text[:30]}", which {error}.') from None


RTTM = Format("RTTM", (".rttm",), recognize, read, growth=Growth())
