"""Targets: what raters judged, and how several judgements become one outcome."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

Outcome = int | float | str


@dataclass(frozen=True)
class Target:
    """An ordinal target has a `scale`, a class target has `classes`, and a numeric target has neither."""

    name: str
    scale: tuple[int, int] | None = None
    classes: tuple[str, ...] = ()
    better: Literal["high", "low"] = "high"

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        scale = fields["scale"]
        return cls(fields["name"], scale and (scale[0], scale[1]), tuple(fields["classes"]), fields["better"])

    @property
    def kind(self) -> Literal["ordinal", "classes", "numeric"]:
        return "ordinal" if self.scale else "classes" if self.classes else "numeric"

    @property
    def levels(self) -> tuple[Outcome, ...]:
        """Every outcome that is possible, in order. A numeric target has no levels."""
        return tuple(range(self.scale[0], self.scale[1] + 1)) if self.scale else self.classes

    def consensus(self, values: Sequence[Any]) -> Outcome | None:
        """The raters' mean, rounded half up on an ordinal scale, or their most common class. A tie gives None.

        >>> Target("communication", scale=(1, 7)).consensus([4, 5])
        5
        >>> Target("phase", classes=("a", "b")).consensus(["a", "b"]) is None
        True
        """
        if self.classes:
            (first, count), *rest = Counter(values).most_common(2)
            return None if rest and rest[0][1] == count else first
        mean = math.fsum(values) / len(values)
        # Item means such as 13/3 are inexact, and must not tip a true half downward.
        return math.floor(mean + 0.5 + 1e-9) if self.scale else mean
