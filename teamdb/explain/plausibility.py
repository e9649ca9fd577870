"""How usual a suggested behavior is among the other teams."""

from collections import Counter, defaultdict

import numpy as np

from teamdb.explain.editing.edits import Edit, States
from teamdb.learn.data.graphs import Graphs


class Plausibility:
    """The share of other teams' states that do as an edit says, of those with the same role and the same other roles
    speaking. For a change of voice it is the share of that role's speech in the new class. A setting that no other
    team was ever in counts as 0."""

    def __init__(self, graphs: Graphs) -> None:
        self._seen: dict[tuple[object, ...], Counter[tuple[str, object]]] = defaultdict(Counter)
        for row in range(len(graphs)):
            own = States(graphs.take([row]))
            for t, slot in np.argwhere(own.present):
                self._seen[_setting(own, t, slot)][own.graph.team(0), bool(own.speaking[t, slot])] += 1
                if behavior := own.behavior(slot, own.values[t, slot]):
                    self._seen[own.members[slot].role,][own.graph.team(0), behavior] += 1

    def __call__(self, own: States, edit: Edit) -> float:
        of_voice = edit.change == "voice"
        seen = self._seen[(own.members[edit.slot].role,) if of_voice else _setting(own, edit.t, edit.slot)]
        wanted = own.behavior(edit.slot, edit.values) if of_voice else edit.change == "speak"
        others = [(done, count) for (team, done), count in seen.items() if team != own.graph.team(0)]
        return sum(count for done, count in others if done == wanted) / max(1, sum(count for _, count in others))


def _setting(own: States, t: int, slot: int) -> tuple[object, ...]:
    speakers = sorted(own.members[other].role or "" for other in np.flatnonzero(own.speaking[t]) if other != slot)
    return own.members[slot].role, tuple(speakers)
