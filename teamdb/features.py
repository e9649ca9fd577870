"""Features: the properties of a member state that a model may read, in groups."""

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
    """What becomes of a group's values when an edit makes a member stay silent.

    Whatever silence changes, an edit that makes them speak takes from the speech that it copies.
    """

    ZERO = auto()
    UNMEASURED = auto()
    UNCHANGED = auto()
    # Only its values can tell whether a column goes with speech.
    AS_OBSERVED = auto()


@dataclass(frozen=True)
class Group:
    """`columns` are the properties that teamdb gives a state. A group that is `live` needs only a transcript and a
    roster, so `watch` has it too."""

    name: str
    columns: tuple[str, ...]
    in_silence: InSilence
    live: bool = False

    @property
    def is_of_speech(self) -> bool:
        return self.in_silence in (InSilence.ZERO, InSilence.UNMEASURED)


VOICE = ("loudness", "hnr", "alpha_ratio")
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
        Group("voice", VOICE, InSilence.UNMEASURED),
        Group("text", ("text_embedding",), InSilence.UNMEASURED),
        Group("motion", ("x", "y", "displacement_mean", "displacement_sd"), InSilence.UNCHANGED),
        Group("action", ("actions",), InSilence.UNCHANGED),
        Group("other", (), InSilence.AS_OBSERVED),
    )
}

SPEAKING = Feature("timing", "speaking")
