"""Scoring many edits of one segment at once. Shapes use R seeds and K edits.

An edit reaches only a few windows forward, and a model reads sums over windows. So only those windows are computed
again, with the few before them that they look back on, and their sums take the place of the old ones.
"""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor

from teamdb.explain.editing.edits import Edit, States, apply, edited_windows
from teamdb.explain.editing.goal import Goal
from teamdb.learn.data import talk_shares
from teamdb.learn.data.graphs import Batch, Graphs
from teamdb.learn.networks.network import Totals
from teamdb.learn.validation.ensemble import STATES_AT_ONCE, Ensemble


class Trial:
    """One segment before the models that never saw its team."""

    def __init__(self, graph: Graphs, ensemble: Ensemble, goal: Goal) -> None:
        self.graph, self.ensemble, self.goal = graph, ensemble, goal
        self._batch = ensemble.encoder(graph)
        self._running = ensemble.totals(self._batch)

    @cached_property
    def states(self) -> States:
        return States(self.graph)

    @cached_property
    def scores(self) -> Tensor:
        """[R, levels]"""
        return self._decoded(Totals(*(running[:, :, -1:] for running in self._running)))[:, 0]

    @property
    def reached(self) -> bool:
        return bool(self.goal.predicted_in(self.scores.mean(0)))

    @property
    def least_gain(self) -> float:
        """A smaller gain than this is no help: a thousandth of the target's range."""
        target = self.goal.target
        return 1e-3 * (
            len(target.levels) - 1 if target.scale else 1 if target.classes else 4 * self.ensemble.objective.sd
        )

    def after(self, edits: Sequence[Edit]) -> "Trial":
        return Trial(apply(self.graph, edits), self.ensemble, self.goal)

    def each(self, edits: Sequence[Edit]) -> Tensor:
        """[R, K, levels]: the scores with each edit alone."""
        _, windows, slots = self.graph.present.shape
        back, onward = self.ensemble.reach or (windows, windows)
        width = min(windows, back + 1 + onward)
        step = max(1, STATES_AT_ONCE // (width * slots))
        parts = [self._some(edits[at : at + step], back, width) for at in range(0, len(edits), step)]
        return torch.cat([self.scores[:, None][:, :0], *parts], 1)

    def gains(self, scores: Tensor) -> Tensor:
        """[R, K]: how much better than the segment's own these scores [R, K, levels] are."""
        return self.goal.sign * (self.goal.value(scores) - self.goal.value(self.scores)[:, None])

    def _some(self, edits: Sequence[Edit], back: int, width: int) -> Tensor:
        base, rows, t = self._batch, torch.arange(len(edits)), torch.tensor([edit.t for edit in edits])
        first = (t - back).clamp(0, base.x.shape[1] - width)
        windows, edited = first[:, None] + torch.arange(width), edited_windows(self.graph, edits)
        new, x, broadcast = self.ensemble.encoder(edited), base.x[0, windows], base.broadcast[0, windows]
        x[rows, t - first], broadcast[rows, t - first] = new.x[:, 0], new.broadcast[:, 0]
        talk = self.ensemble.encoder.talk(self.graph).repeat(len(edits), 1, 1)
        talk[rows, t] = self.ensemble.encoder.talk(edited)[:, 0]
        held = talk_shares.floor(talk, base.present)[rows[:, None], windows]
        # The first window keeps its identity edges, which count towards degrees. What they carry never reaches t.
        roles = base.roles.expand(len(edits), -1, -1)
        near = Batch(x, base.present[0, windows], broadcast, base.identity[0, windows], roles, held)
        changed = self.ensemble.totals(near, (windows >= t[:, None]).float().unsqueeze(1))
        summed = []
        for running, own in zip(self._running, changed, strict=True):
            until = torch.cat([torch.zeros_like(running[:, 0, :1]), running[:, 0]], 1)
            summed.append((until[:, -1:] - until[:, first + width] + until[:, t]).unsqueeze(2) + own)
        return self._decoded(Totals(*summed))

    def _decoded(self, summed: Totals) -> Tensor:
        return self.ensemble.objective.decode(self.ensemble.read_out(summed)[:, :, 0], self.goal.target)
