"""What there is to learn, and how its teams are split into folds."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from teamdb.errors import TeamdbError
from teamdb.learn.data.graphs import Graphs
from teamdb.targets import Target

MIN_TEAMS = 3
MAX_SINGLE_FOLDS = 40
GROUPED_FOLDS = 10


@dataclass(frozen=True)
class Task:
    """A target's scored segments, the team of each, and each one's value of what a model must add to."""

    target: Target
    graphs: Graphs
    teams: Sequence[str]
    controls: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def rates_whole_recordings(self) -> bool:
        return all(segment.whole for segment in self.graphs.segments)

    @property
    def recordings(self) -> np.ndarray:
        """Each segment's."""
        return np.array([segment.recording for segment in self.graphs.segments])

    @property
    def truth(self) -> np.ndarray:
        """Each segment's outcome, as its position among the target's levels or as a number."""
        levels = self.target.levels
        return np.array(list(map(levels.index, self.graphs.outcomes)) if levels else self.graphs.outcomes)

    def segments_of(self, teams: Collection[str]) -> list[int]:
        return [position for position, team in enumerate(self.teams) if team in teams]

    def segments_outside(self, teams: Collection[str]) -> list[int]:
        return [position for position, team in enumerate(self.teams) if team not in teams]

    def relabelled(self, donors: Sequence[int]) -> Self:
        """With each segment's outcome taken from the segment that `donors` gives for it."""
        outcomes = self.graphs.outcomes
        pairs = zip(self.graphs.segments, donors, strict=True)
        segments = tuple(replace(segment, outcome=outcomes[donor]) for segment, donor in pairs)
        return replace(self, graphs=replace(self.graphs, segments=segments))


@dataclass(frozen=True)
class Fold:
    """The teams that a model is tested on, and the one that picks its epoch. The final fold has neither."""

    held_out: tuple[str, ...] = ()
    validating: tuple[str, ...] = ()


def plan_folds(teams: Sequence[str], count: int | None = None) -> list[Fold]:
    """The folds that hold teams out, which depend on nothing but their names. The next fold's first team validates."""
    names = sorted(set(teams))
    if len(names) < MIN_TEAMS:
        there_are = "there is 1" if len(names) == 1 else f"there are {len(names)}"
        raise TeamdbError(
            f"Training needs rated recordings of at least {MIN_TEAMS} teams (one to learn from, one to validate "
            f"and one to test), and {there_are}."
        )
    if not count:
        count = len(names) if len(names) <= MAX_SINGLE_FOLDS else GROUPED_FOLDS
    if not MIN_TEAMS <= count <= len(names):
        raise TeamdbError(f"With {len(names)} teams, the number of folds must be from {MIN_TEAMS} to {len(names)}.")
    return [Fold(tuple(names[first::count]), (names[(first + 1) % count],)) for first in range(count)]
