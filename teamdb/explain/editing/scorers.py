"""A model's outputs for one segment, and for each of many edits of it alone.

Shapes use R seeds, K edits, T windows of the segment and W windows that are computed again.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from teamdb.explain.editing.edits import edited_windows
from teamdb.explain.editing.states import Edit
from teamdb.learn.data.graphs import Batch, Graphs
from teamdb.learn.data.pooling import Totals
from teamdb.learn.data.talk_shares import talk_shares
from teamdb.learn.models.learner import ShortCut
from teamdb.learn.validation.ensemble import Ensemble


class Scorer:
    """Any model can score an edit by scoring all of the edited segment."""

    def __init__(self, graph: Graphs, ensemble: Ensemble) -> None:
        self._graph = graph
        self._ensemble = ensemble
        self._batch = ensemble.encoder(graph)
        self.windows_per_edit = graph.present.shape[1]

    def unedited(self) -> Tensor:
        """[R, outputs]"""
        return self._ensemble.predictor.outputs(self._batch, prefixes=False)[:, 0, 0]

    def edited(self, edits: Sequence[Edit]) -> Tensor:
        """[R, K, outputs]"""
        from_the_start = torch.zeros(len(edits), dtype=torch.long)
        return self._ensemble.predictor.outputs(self._edited_batch(edits, from_the_start), prefixes=False)[:, :, 0]

    def _windows_from(self, first: Tensor) -> Tensor:
        """[K, W]"""
        return first[:, None] + torch.arange(self.windows_per_edit)

    def _edited_batch(self, edits: Sequence[Edit], first: Tensor) -> Batch:
        """For each edit, W windows from its `first` [K], with that edit made."""
        unedited = self._batch
        encoder = self._ensemble.encoder
        each = torch.arange(len(edits))
        t = torch.tensor([edit.t for edit in edits])
        windows = self._windows_from(first)

        changed_windows = edited_windows(self._graph, edits)
        changed = encoder(changed_windows)
        x = unedited.x[0, windows]
        x[each, t - first] = changed.x[:, 0]
        broadcast = unedited.broadcast[0, windows]
        broadcast[each, t - first] = changed.broadcast[:, 0]

        # Shares of recent talk look further back than the W windows, so they are worked out on the whole segment.
        talk = encoder.talk(self._graph).repeat(len(edits), 1, 1)  # [K, T, slots]
        talk[each, t] = encoder.talk(changed_windows)[:, 0]
        return Batch(
            x=x,
            present=unedited.present[0, windows],
            broadcast=broadcast,
            # The first window keeps its identity edges, which count towards degrees. What they carry never reaches t.
            identity=unedited.identity[0, windows],
            roles=unedited.roles.expand(len(edits), -1, -1),
            talk_shares=talk_shares(talk, unedited.present)[each[:, None], windows],
        )


class NearbyScorer(Scorer):
    """Where an edit reaches only a few windows, only those are computed again, with the few that they look back on.
    Their totals then take the place of the old ones."""

    def __init__(self, graph: Graphs, ensemble: Ensemble, short_cut: ShortCut) -> None:
        super().__init__(graph, ensemble)
        self._short_cut = short_cut
        self._of_prefixes = short_cut.totals(self._batch)  # each [R, 1, T, ...]
        self.windows_per_edit = min(graph.present.shape[1], short_cut.looks_back + 1 + short_cut.felt_onward)

    def unedited(self) -> Tensor:
        of_whole = Totals(*(running[:, :, -1:] for running in self._of_prefixes))
        return self._short_cut.read_out(of_whole)[:, 0, 0]

    def edited(self, edits: Sequence[Edit]) -> Tensor:
        t = torch.tensor([edit.t for edit in edits])
        latest_first = self._graph.present.shape[1] - self.windows_per_edit
        first = (t - self._short_cut.looks_back).clamp(0, latest_first)
        stop = first + self.windows_per_edit
        from_the_edit_on = (self._windows_from(first) >= t[:, None]).float().unsqueeze(1)  # [K, 1, W]
        recomputed = self._short_cut.totals(self._edited_batch(edits, first), from_the_edit_on)

        summed = []
        for running, of_reached_windows in zip(self._of_prefixes, recomputed, strict=True):
            before = torch.cat([torch.zeros_like(running[:, 0, :1]), running[:, 0]], 1)  # [R, T + 1, ...]
            of_other_windows = before[:, -1:] - before[:, stop] + before[:, t]  # [R, K, ...]
            summed.append(of_other_windows.unsqueeze(2) + of_reached_windows)
        return self._short_cut.read_out(Totals(*summed))[:, :, 0]


def scorer_for(graph: Graphs, ensemble: Ensemble) -> Scorer:
    short_cut = ensemble.predictor.short_cut
    return NearbyScorer(graph, ensemble, short_cut) if short_cut else Scorer(graph, ensemble)
