"""Edits to one graph: in one window, a member speaks, stays silent, or speaks in another voice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from teamdb.behaviors import CLASSES, classify
from teamdb.explain.editing.outside import following_speech
from teamdb.features import GROUPS, VOICE
from teamdb.learn.data.graphs import Graphs
from teamdb.segments import Segment

Change = Literal["speak", "stay_silent", "voice"]

# For each behavior class, how far its states lie from their speakers' thresholds on average.
Centroids = dict[str, Sequence[float]]


@dataclass(frozen=True)
class Evidence:
    """The member who did this, in the same window of a better segment."""

    segment: Segment
    member: str


@dataclass(frozen=True, eq=False)
class Edit:
    """`values` [F] are what the state of the member at `slot` in window `t` becomes."""

    t: int
    slot: int
    change: Change
    values: np.ndarray
    evidence: Evidence | None = None


class States:
    """One graph's states, and the edits that can be made to them."""

    def __init__(self, graph: Graphs) -> None:
        self.graph, self.members = graph, graph.members[0]
        self.values, self.present = graph.values[0].numpy(), graph.present[0].numpy()
        self.speaking = self.present & (self.values[..., graph.position("speaking")] > 0)
        groups = np.array([column.feature.group for column in graph.columns])
        self._in_speech_groups, self._of_voice = (
            np.array([GROUPS[name].is_of_speech for name in groups]),
            groups == "voice",
        )
        # Silence has no length and no words, but neither has it a voice or a meaning.
        self._silence = np.where(np.isin(groups, ("timing", "words")), 0, np.nan).astype(np.float32)
        self._voice = [graph.position(name) for name in VOICE] if all(map(graph.has, VOICE)) else []
        self._usual: dict[int, np.ndarray | None] = {}

    @cached_property
    def _follows_speech(self) -> np.ndarray:
        return following_speech(self.values, self.present, self.speaking, self.graph.columns)

    @cached_property
    def _of_speech(self) -> np.ndarray:
        return self._in_speech_groups | self._follows_speech

    def behavior(self, slot: int, values: np.ndarray) -> str | None:
        """The class that a state with these values has for this member, if their voice was measured."""
        # A median is often one of the values, and must be rounded as they were.
        thresholds, voice = np.array(self.members[slot].thresholds, np.float32), values[self._voice]
        return (
            CLASSES[classify(voice, thresholds)]
            if len(thresholds) and len(voice) and not np.isnan(voice).any()
            else None
        )

    def silence(self, t: int, slot: int, evidence: Evidence | None = None) -> Edit:
        silent = np.where(self._follows_speech, self._nearest_silence(t, slot), self._silence)
        return self._edit(t, slot, "stay_silent", self._of_speech, silent, evidence)

    def speech(
        self, t: int, slot: int, like: np.ndarray | None = None, evidence: Evidence | None = None
    ) -> Edit | None:
        """Speech `like` another state's, or else the member's usual. None if nobody in the graph ever speaks."""
        like = self._usual_speech(slot) if like is None else like
        return None if like is None else self._edit(t, slot, "speak", self._of_speech, like, evidence)

    def voice(self, t: int, slot: int, like: np.ndarray, evidence: Evidence | None = None) -> Edit:
        return self._edit(t, slot, "voice", self._of_voice, like, evidence)

    def switch(self, t: int, slot: int, offsets: Sequence[float], evidence: Evidence | None = None) -> Edit:
        """The voice at a class's centroid, measured from the member's own thresholds."""
        like = self.values[t, slot].copy()
        like[self._voice] = np.add(self.members[slot].thresholds, offsets)
        return self.voice(t, slot, like, evidence)

    def _edit(
        self, t: int, slot: int, change: Change, columns: np.ndarray, like: np.ndarray, evidence: Evidence | None
    ) -> Edit:
        return Edit(int(t), int(slot), change, np.where(columns, like, self.values[t, slot]), evidence)

    def _nearest_silence(self, t: int, slot: int) -> np.ndarray:
        """The member's silent state that is nearest in time, or else anyone's. Unmeasured if nobody is ever silent."""
        windows, slots = np.nonzero(self.present & ~self.speaking)
        if not len(windows):
            return np.full_like(self._silence, np.nan)
        nearest = np.lexsort([np.abs(windows - t), slots != slot])[0]
        return self.values[windows[nearest], slots[nearest]]

    def _usual_speech(self, slot: int) -> np.ndarray | None:
        """Their speaking state of middling length, or anyone's if they never speak."""
        if slot not in self._usual:
            own = self.values[self.speaking[:, slot], slot]
            rows = own if len(own) else self.values[self.speaking]
            length = self.graph.position("speech_s" if self.graph.has("speech_s") else "speaking")
            self._usual[slot] = rows[np.argsort(rows[:, length], kind="stable")[len(rows) // 2]] if len(rows) else None
        return self._usual[slot]


def edited_windows(graph: Graphs, edits: Sequence[Edit]) -> Graphs:
    """For each edit, its window as a graph of its own, with the broadcasts and everyone's overlap to match."""
    rows = torch.arange(len(edits))
    t, slot = torch.tensor([(edit.t, edit.slot) for edit in edits]).T
    values, broadcast, present = graph.values[0, t], graph.broadcast[0, t], graph.present[0, t]
    values[rows, slot] = torch.from_numpy(np.stack([edit.values for edit in edits]))
    others = present & (torch.arange(present.shape[1]) != slot[:, None])
    of_voice, speaks = (torch.tensor([edit.change == kind for edit in edits]) for kind in ("voice", "speak"))
    broadcast[rows, :, slot] = torch.where(of_voice[:, None], broadcast[rows, :, slot], others & speaks[:, None])
    if graph.has("overlap_s") and graph.has("speech_s"):
        fitted = _with_overlap_fitted(graph, values, slot, others)
        values = torch.where(of_voice[:, None, None], values, fitted)
    windows = {"values": values, "present": present, "broadcast": broadcast, "identity": graph.identity[0, t]}
    return replace(graph, **{name: tensor.unsqueeze(1) for name, tensor in windows.items()})  # type: ignore[arg-type]


def _with_overlap_fitted(graph: Graphs, values: Tensor, slot: Tensor, others: Tensor) -> Tensor:
    """New speech falls in the gaps as far as it fits, and nobody overlaps more than the others do."""
    values, rows = values.clone(), torch.arange(len(slot))
    speech, overlap = (values[..., graph.position(name)] for name in ("speech_s", "overlap_s"))
    forced = (speech[rows, slot, None] + speech - graph.window_s).nan_to_num(0).clamp(min=0) * others
    overlap[:] = torch.maximum(overlap, forced)
    overlap[rows, slot] = forced.amax(1)
    overlap[:] = torch.minimum(overlap, overlap.nansum(1, keepdim=True) - overlap)
    if graph.has("overlapping_starts"):
        values[..., graph.position("overlapping_starts")] *= overlap > 0
    return values


def apply(graph: Graphs, edits: Sequence[Edit]) -> Graphs:
    edited = replace(graph, values=graph.values.clone(), broadcast=graph.broadcast.clone())
    for edit in edits:
        window = edited_windows(edited, [edit])
        edited.values[0, edit.t], edited.broadcast[0, edit.t] = window.values[0, 0], window.broadcast[0, 0]
    return edited
