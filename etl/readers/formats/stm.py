"""STM, as NIST's scoring tools use it: file channel speaker start end [<labels>] text."""

import re
from pathlib import Path

import pandas as pd

from teamdb.etl.intake.reading import Reading
from teamdb.etl.readers.format import Content, Format, Growth, Match
from teamdb.etl.readers.utterances import Utterance, one_recording, utterance_table

_LINE = re.compile(r"(\S+)\s+\S+\s+(\S+)\s+(-?\d+[.,]?\d*)\s+(-?\d+[.,]?\d*)(?:\s+(?:<[^<>]*>)?\s*(.*))?")
# Many tables have three words and two numbers too. These have spaces, a one-letter channel and a name that is no time.
_TYPICAL_LINE = re.compile(r"[^\s,;]+ +[0-9A-Z] +[^\W\d]\S* +\d+\.\d+ +\d+\.\d+(?: |$)")
_COMMENT_MARKS = (";", "#")
_NOT_SPEECH = ("inter_segment_gap", "excluded_region", "ignore_time_segment_in_scoring")


def recognize(content: Content) -> Match:
    lines = [line for line in content.filled_top if not line.startswith(_COMMENT_MARKS)]
    return Match.certain_if(lines and all(map(_TYPICAL_LINE.match, lines)))


def read(path: Path, reading: Reading) -> pd.DataFrame:
    file = reading.name(path)
    utterances = []
    for line, text in enumerate(map(str.strip, reading.text(path).split("\n")), 1):
        if not text or text.startswith(_COMMENT_MARKS):
            continue
        fields = _LINE.fullmatch(text)
        if not fields:
            cause = "the line is not: file channel speaker start end text. A name cannot hold a space."
            reading.fault(file, line, cause)
            continue
        recording, member, start, end, words = fields.groups("")
        if member.lower() not in _NOT_SPEECH and words.lower() not in _NOT_SPEECH:
            utterances.append(Utterance(member, _seconds(start), _seconds(end), words, line, recording))
    return utterance_table(file, one_recording(utterances))


def _seconds(text: str) -> float:
    return float(text.replace(",", "."))


STM = Format("STM", (".stm",), recognize, read, growth=Growth())
