"""Targets: what raters judged, and how several judgements become one outcome."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

Outcome = int | float | str

# The real-time paper predicts duration from graphs of three minutes.
_DURATION_WINDOWS = 12


@dataclass(frozen=True)
class Target:
    """An ordinal target has a `scale`, a class target has `classes`, and a numeric target has neither.

    A `built_in` target is the recording's duration, and `cuts_s` are the limits of its classes.
    """

    name: str
    scale: tuple[int, int] | None = None
    classes: tuple[str, ...] = ()
    better: Literal["high", "low"] = "high"
    built_in: bool = False
    cuts_s: tuple[float, ...] = ()

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        tuples: dict[str, Any] = {name: tuple(value) for name, value in fields.items() if isinstance(value, list)}
        return cls(**(fields | tuples))

    def segment_windows(self, study_default: int) -> int:
        return _DURATION_WINDOWS if self.built_in else study_default

    def fitted(self, durations_s: Sequence[float]) -> Self:
        """With duration's classes cut at the mean plus and minus the SD. Any other target is as it was."""
        if not (self.built_in and self.classes and len(durations_s) > 1):
            return self
        mean = statistics.fmean(durations_s)
        sd = statistics.stdev(durations_s)
        return replace(self, cuts_s=(mean - sd, mean + sd))

    def of_duration(self, duration_s: float) -> Outcome:
        if not self.classes:
            return duration_s / 60
        fast_s, slow_s = self.cuts_s or (0, math.inf)
        fast, medium, slow = self.classes
        if duration_s < fast_s:
            return fast
        return slow if duration_s > slow_s else medium

    @property
    def kind(self) -> Literal["ordinal", "classes", "numeric"]:
        if self.scale:
            return "ordinal"
        return "classes" if self.classes else "numeric"

    @property
    def levels(self) -> tuple[Outcome, ...]:
        """Every outcome that is possible, in order. A numeric target has no levels."""
        return tuple(range(self.scale[0], self.scale[1] + 1)) if self.scale else self.classes

    def expected(self, scores: Any) -> Any:
        """The expected rating for an array or tensor of scores [..., levels]. A numeric target's score is its value.

        >>> import numpy as np
        >>> float(Target("communication", scale=(1, 3)).expected(np.array([0.5, 0.0, 0.5])))
        2.0
        """
        if not self.scale:
            return scores[..., 0]
        return sum(rating * scores[..., place] for place, rating in enumerate(self.levels))

    def consensus(self, values: Sequence[Any]) -> Outcome | None:
        """The raters' mean, rounded half up on an ordinal scale, or their most common class. A tie gives None.

        >>> Target("communication", scale=(1, 7)).consensus([4, 5])
        5
        >>> Target("phase", classes=("a", "b")).consensus(["a", "b"]) is None
        True
        """
        if self.classes:
            most_common = statistics.multimode(values)
            return most_common[0] if len(most_common) == 1 else None
        mean = math.fsum(values) / len(values)
        # Item means such as 13/3 are inexact, and must not tip a true half downward.
        return math.floor(mean + 0.5 + 1e-9) if self.scale else mean


BUILT_IN = {
    "duration": Target("duration", classes=("fast", "medium", "slow"), built_in=True),
    "duration_min": Target("duration_min", better="low", built_in=True),
}
