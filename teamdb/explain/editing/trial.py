"""Judging edits of one segment against a goal. Shapes use R seeds and K edits."""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor

from teamdb.explain.editing.edits import apply
from teamdb.explain.editing.goal import Goal
from teamdb.explain.editing.scorers import scorer_for
from teamdb.explain.editing.states import Edit, States
from teamdb.learn.data.graphs import Graphs
from teamdb.learn.validation.ensemble import STATES_AT_ONCE, Ensemble

_LEAST_SHARE_OF_RANGE = 1e-3
_SDS_IN_RANGE = 4


class Trial:
    """One segment before the models that never saw its team."""

    def __init__(self, graph: Graphs, ensemble: Ensemble, goal: Goal) -> None:
        self.graph = graph
        self.ensemble = ensemble
        self.goal = goal
        self._scorer = scorer_for(graph, ensemble)

    @cached_property
    def states(self) -> States:
        return States(self.graph)

    @cached_property
    def scores(self) -> Tensor:
        """[R, levels]"""
        return self._decoded(self._scorer.unedited())

    @property
    def reached(self) -> bool:
        return bool(self.goal.predicted_in(self.scores.mean(0)))

    @property
    def least_gain(self) -> float:
        """A smaller gain than this is no help."""
        target = self.goal.target
        ranges = {
            "ordinal": len(target.levels) - 1,
            "classes": 1,
            "numeric": _SDS_IN_RANGE * self.ensemble.objective.sd,
        }
        return _LEAST_SHARE_OF_RANGE * ranges[target.kind]

    def after(self, edits: Sequence[Edit]) -> "Trial":
        return Trial(apply(self.graph, edits), self.ensemble, self.goal)

    def each(self, edits: Sequence[Edit]) -> Tensor:
        """[R, K, levels]: the scores with each edit alone."""
        if not edits:
            seeds, levels = self.scores.shape
            return torch.zeros(seeds, 0, levels)
        slots = self.graph.present.shape[2]
        at_once = max(1, STATES_AT_ONCE // (self._scorer.windows_per_edit * slots))
        outputs = [self._scorer.edited(edits[first : first + at_once]) for first in range(0, len(edits), at_once)]
        return self._decoded(torch.cat(outputs, 1))

    def gains(self, scores: Tensor) -> Tensor:
        """[R, K]: how much better than the segment's own these scores [R, K, levels] are."""
        return self.goal.sign * (self.goal.value(scores) - self.goal.value(self.scores)[:, None])

    def _decoded(self, outputs: Tensor) -> Tensor:
        return self.ensemble.objective.decode(outputs, self.goal.target)
