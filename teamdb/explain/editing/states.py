"""One graph's states, and what an edit makes of one: a member speaks, stays silent, or speaks in another voice.

Shapes use T windows, N member slots and F columns.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from teamdb.behaviors import CLASSES, classify
from teamdb.explain.editing.outside import following_speech
from teamdb.features import GROUPS, VOICE, InSilence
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
    def __init__(self, graph: Graphs) -> None:
        self.graph = graph
        self.members = graph.members[0]
        self.values = graph.values[0].numpy()  # [T, N, F]
        self.present = graph.present[0].numpy()  # [T, N]
        self.speaking = self.present & (self.values[..., graph.position("speaking")] > 0)  # [T, N]
        self._voice_positions = [graph.position(name) for name in VOICE] if all(map(graph.has, VOICE)) else []
        self._usual_speech: dict[int, np.ndarray | None] = {}

    def behavior(self, slot: int, values: np.ndarray) -> str | None:
        """The class that a state with these values has for this member, if their voice was measured."""
        # A median is often one of the values, and must be rounded as they were.
        thresholds = np.array(self.members[slot].thresholds, np.float32)
        voice = values[self._voice_positions]
        if not len(thresholds) or not len(voice) or np.isnan(voice).any():
            return None
        return CLASSES[classify(voice, thresholds)]

    def behavior_at(self, t: int, slot: int) -> str | None:
        return self.behavior(slot, self.values[t, slot])

    def evidence(self, slot: int) -> Evidence:
        return Evidence(self.graph.segments[0], self.members[slot].name)

    def silence(self, t: int, slot: int, evidence: Evidence | None = None) -> Edit:
        silent = self._declared_silence
        if self._observed_with_speech.any():
            silent = np.where(self._observed_with_speech, self._nearest_silence(t, slot), silent)
        return self._edit(t, slot, "stay_silent", self._of_speech, silent, evidence)

    def speech(
        self, t: int, slot: int, like: np.ndarray | None = None, evidence: Evidence | None = None
    ) -> Edit | None:
        """Speech `like` another state's, or else the member's usual. None if nobody in the graph ever speaks."""
        if like is None:
            if slot not in self._usual_speech:
                self._usual_speech[slot] = self._middling_speech(slot)
            like = self._usual_speech[slot]
        return None if like is None else self._edit(t, slot, "speak", self._of_speech, like, evidence)

    def opposite(
        self, t: int, slot: int, like: np.ndarray | None = None, evidence: Evidence | None = None
    ) -> Edit | None:
        """Whoever speaks stays silent, and whoever is silent speaks."""
        return self.silence(t, slot, evidence) if self.speaking[t, slot] else self.speech(t, slot, like, evidence)

    def voice(self, t: int, slot: int, like: np.ndarray, evidence: Evidence | None = None) -> Edit:
        return self._edit(t, slot, "voice", self._of_voice, like, evidence)

    def switch(self, t: int, slot: int, offsets: Sequence[float], evidence: Evidence | None = None) -> Edit:
        """The voice at a class's centroid, measured from the member's own thresholds."""
        like = self.values[t, slot].copy()
        like[self._voice_positions] = np.add(self.members[slot].thresholds, offsets)
        return self.voice(t, slot, like, evidence)

    def _edit(
        self, t: int, slot: int, change: Change, changed: np.ndarray, like: np.ndarray, evidence: Evidence | None
    ) -> Edit:
        return Edit(int(t), int(slot), change, np.where(changed, like, self.values[t, slot]), evidence)

    # Most states are examples that are never edited, so what only edits need is worked out when it is first used.

    @cached_property
    def _of_voice(self) -> np.ndarray:
        return np.array([column.feature.group == "voice" for column in self.graph.columns])

    @cached_property
    def _observed_with_speech(self) -> np.ndarray:
        return following_speech(self.values, self.present, self.speaking, self.graph.columns)

    @cached_property
    def _of_speech(self) -> np.ndarray:
        declared = np.array([GROUPS[column.feature.group].is_of_speech for column in self.graph.columns])
        return declared | self._observed_with_speech

    @cached_property
    def _declared_silence(self) -> np.ndarray:
        is_zero = [GROUPS[column.feature.group].in_silence is InSilence.ZERO for column in self.graph.columns]
        return np.where(is_zero, 0, np.nan).astype(np.float32)

    def _nearest_silence(self, t: int, slot: int) -> np.ndarray:
        """The member's silent state that is nearest in time, or else anyone's. Unmeasured if nobody is ever silent."""
        windows, slots = np.nonzero(self.present & ~self.speaking)
        if not len(windows):
            return np.full_like(self._declared_silence, np.nan)
        nearest = np.lexsort([np.abs(windows - t), slots != slot])[0]
        return self.values[windows[nearest], slots[nearest]]

    def _middling_speech(self, slot: int) -> np.ndarray | None:
        """The member's speaking state of middling length, or anyone's if they never speak."""
        spoken = self.values[self.speaking[:, slot], slot]
        if not len(spoken):
            spoken = self.values[self.speaking]
        if not len(spoken):
            return None
        lengths = spoken[:, self.graph.position("speech_s" if self.graph.has("speech_s") else "speaking")]
        return spoken[np.argsort(lengths, kind="stable")[len(spoken) // 2]]
