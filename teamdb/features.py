"""Features: the properties of a member state that a model may read."""

from dataclasses import dataclass
from typing import Literal

GROUPS = ("timing", "words", "role", "voice", "text", "motion", "action", "other")

# These groups describe speech, so an edit that adds or removes speech changes them too.
SPEECH_GROUPS = ("timing", "words", "voice", "text")

VOICE = ("loudness", "hnr", "alpha_ratio")


@dataclass(frozen=True, order=True)
class Feature:
    """A `number` may be a boolean, a `category` is a string or a list of strings, and a `vector` is float32 bytes.

    `source` names the model that made a vector, since two models' vectors are different features.
    """

    group: str
    name: str
    kind: Literal["number", "category", "vector"] = "number"
    source: str = ""


SPEAKING = Feature("timing", "speaking")
