"""The utterance table that every reader returns.

Its columns are `recording` and `member` (blank where the file does not say), `start_ms`, `end_ms`, `clock` (whether the
times could be times of day), `text`, `addressee`, `file` and `line`. Further columns carry `PREFIX`.
`shows_overlaps` is added from the format's declaration.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

PREFIX = "extra:"


@dataclass(slots=True)
class Utterance:
    member: str
    start_s: float
    end_s: float
    text: str = ""
    line: int | str | None = None
    recording: str = ""
    addressee: str = ""
    clock: bool = False
    extras: dict[str, str] = field(default_factory=dict)


def utterance_table(file: str, utterances: Iterable[Utterance]) -> pd.DataFrame:
    rows = list(utterances)
    extras = dict.fromkeys(name for row in rows for name in row.extras)
    return pd.DataFrame(
        {
            "recording": pd.Series([row.recording for row in rows], dtype=str),
            "member": pd.Series([row.member.strip() for row in rows], dtype=str),
            "start_ms": np.round(np.array([row.start_s for row in rows], dtype=float) * 1000),
            "end_ms": np.round(np.array([row.end_s for row in rows], dtype=float) * 1000),
            "clock": np.array([row.clock for row in rows], dtype=bool),
            "text": pd.Series([row.text.strip() for row in rows], dtype=str),
            "addressee": pd.Series([row.addressee.strip() for row in rows], dtype=str),
            "file": file,
            "line": pd.Series([row.line for row in rows], dtype=object),
            **{PREFIX + name: [row.extras.get(name) or None for row in rows] for name in extras},
        }
    )


def one_recording(utterances: list[Utterance]) -> list[Utterance]:
    """Drop the recording ids of a file that has only one, so that the recording is named after the file."""
    if len({utterance.recording for utterance in utterances}) == 1:
        for utterance in utterances:
            utterance.recording = ""
    return utterances
