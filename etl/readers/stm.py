"""STM, as NIST's scoring tools use it: file channel speaker start end [<labels>] text."""

import re
from pathlib import Path

import pandas as pd

from teamdb.etl.intake.reading import Reading
from teamdb.etl.readers.utterances import Utterance, one_recording, utterance_table

_LINE = re.compile(r"(\S+)\s+\S+\s+(\S+)\s+(-?\d+[.,]?\d*)\s+(-?\d+[.,]?\d*)(?:\s+(?:<[^<>]*>)?\s*(.*))?")
_NOT_SPEECH = ("inter_segment_gap", "excluded_region", "ignore_time_segment_in_scoring")


def read(path: Path, reading: Reading) -> pd.DataFrame:
    file, utterances = reading.name(path), []
    for line, text in enumerate(map(str.strip, reading.text(path).split("\n")), 1):
        if not text or text.startswith((";", "#")):
            continue
        if not (found := _LINE.fullmatch(text)):
            reading.fault(
                file, line, "the line is not: file channel speaker start end text. A name cannot hold a space."
            )
            continue
        recording, member, start, end, words = found.groups("")
        if member.lower() not in _NOT_SPEECH and words.lower() not in _NOT_SPEECH:
            start_s, end_s = (float(time.replace(",", ".")) for time in (start, end))
            utterances.append(Utterance(member, start_s, end_s, words, line, recording))
    return utterance_table(file, one_recording(utterances))
