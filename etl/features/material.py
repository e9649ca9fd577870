"""What a feature is measured from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from teamdb.etl.features import Spans
from teamdb.etl.features.windows import Windows
from teamdb.etl.intake.source import Tables
from teamdb.system import folders


@dataclass(frozen=True)
class Material:
    """All that one recording has. A member's slot is their position in `roster`.

    `utterances` are those that have a speaker, in order of start, and `speech` is their times and slots.
    `extraction` has the settings that ask for slow features, and is empty where none is to be measured.
    """

    recording: str
    tables: Tables
    utterances: pd.DataFrame
    speech: Spans
    grid: Windows
    roster: list[str]
    study: str = ""
    extraction: Mapping[str, Any] = field(default_factory=dict)

    @property
    def member_count(self) -> int:
        return len(self.roster)

    @property
    def texts(self) -> list[str]:
        """What was said in each utterance."""
        return self.utterances["text"].tolist()

    @property
    def cache(self) -> Path:
        """The folder for what is slow to measure. It is removed with the recording."""
        return folders.derived(self.study, self.recording)
