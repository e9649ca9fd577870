"""Edits to one graph: a member speaks, or stays silent, in one window."""

from dataclasses import dataclass, replace
from typing import Literal

import torch

from teamdb.features import SPEECH_GROUPS
from teamdb.learn.tensors import Graphs

_WITH_OTHERS = ("overlap_s", "overlapping_starts")


@dataclass(frozen=True)
class Edit:
    """In window `t` of a graph, the member at `slot` does what the member at `example_slot` did in `example`."""

    t: int
    slot: int
    example: Graphs
    example_slot: int

    @property
    def change(self) -> Literal["speak", "stay_silent"]:
        return "speak" if self.example.column("speaking")[0, self.t, self.example_slot] else "stay_silent"


def apply(graph: Graphs, edit: Edit) -> Graphs:
    """The graph with the member's speech, voice and words in that window replaced, and their broadcasts to match."""
    values, broadcast = graph.values.clone(), graph.broadcast.clone()
    theirs = dict(zip(edit.example.columns, edit.example.values[0, edit.t, edit.example_slot].tolist(), strict=True))
    window = values[0, edit.t]
    for position, column in enumerate(graph.columns):
        if column.feature.group in SPEECH_GROUPS:
            window[edit.slot, position] = theirs.get(column, torch.nan)
    listeners = graph.present[0, edit.t].clone()
    listeners[edit.slot] = False
    broadcast[0, edit.t, :, edit.slot] = listeners & (edit.change == "speak")

    edited = replace(graph, values=values, broadcast=broadcast)
    if edited.column("speaking")[0, edit.t].nansum() < 2:
        # Nobody overlaps a lone speaker.
        for position, column in enumerate(graph.columns):
            if column.feature.name in _WITH_OTHERS:
                window[:, position] *= 0
    return edited
