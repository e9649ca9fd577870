"""What every method is given, and what it gives back."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from teamdb.explain.editing.states import Centroids, Edit, States
from teamdb.explain.editing.trial import Trial


@dataclass(frozen=True)
class Search:
    """`examples` has, for each window, the better segments whose prefix up to there is most like this one's.

    Only members with one of `roles` are edited, if any are given.
    """

    trial: Trial
    examples: Sequence[Sequence[States]] = ()
    centroids: Centroids = field(default_factory=dict)
    roles: Collection[str] = ()

    @property
    def has_voices(self) -> bool:
        return bool(self.centroids) and self.trial.graph.has("loudness")

    @property
    def editable(self) -> np.ndarray:
        """[T, N]: the states that a suggestion may change. Someone who is absent has none."""
        states = self.trial.states
        return states.present & np.array([not self.roles or member.role in self.roles for member in states.members])


@dataclass(frozen=True)
class Suggestion:
    """`judges` are the seeds whose scores are reported. `iterations` counts the prefixes that Algorithm 2 tried."""

    edits: Sequence[Edit]
    judges: slice = field(default_factory=lambda: slice(None))
    iterations: int | None = None


# A segment's suggestions, the best first.
Method = Callable[[Search], list[Suggestion]]
