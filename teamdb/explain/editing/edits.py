"""Making edits to one graph, with its edges and everyone's overlap to match. Shapes use K edits, N slots, F columns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from teamdb.explain.editing.states import Edit
from teamdb.learn.data.graphs import Graphs


def apply(graph: Graphs, edits: Sequence[Edit]) -> Graphs:
    """The graph with all the edits."""
    edited = replace(graph, values=graph.values.clone(), broadcast=graph.broadcast.clone())
    for edit in edits:
        window = edited_windows(edited, [edit])
        edited.values[0, edit.t] = window.values[0, 0]
        edited.broadcast[0, edit.t] = window.broadcast[0, 0]
    return edited


def edited_windows(graph: Graphs, edits: Sequence[Edit]) -> Graphs:
    """For each edit alone, its window as a graph of its own."""
    each = torch.arange(len(edits))
    t = torch.tensor([edit.t for edit in edits])
    slot = torch.tensor([edit.slot for edit in edits])
    keeps_timing = torch.tensor([edit.change == "voice" for edit in edits])
    speaks = torch.tensor([edit.change == "speak" for edit in edits])

    values = graph.values[0, t]  # [K, N, F]
    values[each, slot] = torch.from_numpy(np.stack([edit.values for edit in edits]))
    present = graph.present[0, t]
    others = present & (torch.arange(present.shape[1]) != slot[:, None])  # [K, N]
    if graph.has("overlap_s") and graph.has("speech_s"):
        values = torch.where(keeps_timing[:, None, None], values, _with_overlap_fitted(graph, values, slot, others))

    broadcast = graph.broadcast[0, t]  # [K, N listeners, N speakers]
    broadcast[each, :, slot] = torch.where(keeps_timing[:, None], broadcast[each, :, slot], others & speaks[:, None])
    return replace(
        graph,
        values=values.unsqueeze(1),
        present=present.unsqueeze(1),
        broadcast=broadcast.unsqueeze(1),
        identity=graph.identity[0, t].unsqueeze(1),
    )


def _with_overlap_fitted(graph: Graphs, values: Tensor, slot: Tensor, others: Tensor) -> Tensor:
    """New speech falls in the gaps as far as it fits, and nobody overlaps more than the others do."""
    values = values.clone()
    each = torch.arange(len(slot))
    speech_s = values[..., graph.position("speech_s")]  # [K, N]
    overlap_s = values[..., graph.position("overlap_s")]  # a view, through which `values` is changed

    too_much_s = speech_s[each, slot, None] + speech_s - graph.window_s
    unavoidable_s = too_much_s.nan_to_num(0).clamp(min=0) * others
    overlap_s[:] = torch.maximum(overlap_s, unavoidable_s)
    overlap_s[each, slot] = unavoidable_s.amax(1)
    others_overlap_s = overlap_s.nansum(1, keepdim=True) - overlap_s
    overlap_s[:] = torch.minimum(overlap_s, others_overlap_s)
    if graph.has("overlapping_starts"):
        values[..., graph.position("overlapping_starts")] *= overlap_s > 0
    return values
