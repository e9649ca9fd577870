"""Features: the properties of a member state that a model may read, in groups."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

Kind = Literal["number", "category", "vector"]


@dataclass(frozen=True, order=True)
class Feature:
    """A `number` may be a boolean, a `category` is a string or a list of strings, and a `vector` is float32 bytes.

    `source` names the model that made a vector, since two models' vectors are different features.
    """

    group: str
    name: str
    kind: Kind = "number"
    source: str = ""


class InSilence(Enum):
    """What a group's values are where a member is silent, as they were recorded or after an edit.

    Whatever silence changes, an edit that makes them speak takes from the speech that it copies.
    """

    ZERO = auto()
    UNMEASURED = auto()
    UNCHANGED = auto()
    # Only its values can tell whether a column goes with speech.
    AS_OBSERVED = auto()


@dataclass(frozen=True)
class Group:
    """A kind of feature. `MEASURERS` in etl/build/measuring.py has the function that measures it.

    `columns` are the properties that teamdb gives a state, and `further_columns` is a pattern for any too many to list.
    A group that is `live` needs only a roster and the utterances that touch a window, so `watch` has it too.
    The numbers of an `importable` group may also come in features.csv, which cannot have any other group's columns.
    """

    name: str
    columns: tuple[str, ...]
    in_silence: InSilence
    live: bool = False
    importable: bool = False
    further_columns: str | None = None

    @property
    def is_of_speech(self) -> bool:
        return self.in_silence in (InSilence.ZERO, InSilence.UNMEASURED)

    def has(self, column: str) -> bool:
        return column in self.columns or bool(self.further_columns and re.fullmatch(self.further_columns, column))


VOICE = ("loudness", "hnr", "alpha_ratio")
_EGEMAPS = r".*_sma3(nz)?_.*|loudnesspeakspersec|.*voicedsegment.*|equivalentsoundlevel_dbp"
_TIMING = (
    "speaking",
    "speech_s",
    "longest_s",
    "overlap_s",
    "utterances",
    "turns",
    "overlapping_starts",
    "quick_replies",
    "short_utterances",
)

GROUPS = {
    group.name: group
    for group in (
        Group("timing", _TIMING, InSilence.ZERO, live=True),
        Group("words", ("words",), InSilence.ZERO, live=True),
        Group("role", ("role", "leader"), InSilence.UNCHANGED, live=True),
        Group("voice", VOICE, InSilence.UNMEASURED, importable=True, further_columns=_EGEMAPS),
        Group("text", ("text_embedding",), InSilence.UNMEASURED),
        Group("motion", ("x", "y", "displacement_mean", "displacement_sd"), InSilence.UNCHANGED, importable=True),
        Group("action", ("actions",), InSilence.UNCHANGED),
        Group("other", (), InSilence.AS_OBSERVED, importable=True),
    )
}

SPEAKING = Feature("timing", "speaking")


def group_of(column: str) -> Group:
    """The group that declares a column, or else the one for what was measured elsewhere.

    >>> [group_of(column).name for column in ("turns", "mfcc1_sma3_amean", "heart_rate")]
    ['timing', 'voice', 'other']
    """
    return next((group for group in GROUPS.values() if group.has(column)), GROUPS["other"])
