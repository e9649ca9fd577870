"""How usual a suggested behavior is among the other teams."""

from collections import Counter, defaultdict

import numpy as np

from teamdb.explain.editing.states import Edit, States
from teamdb.learn.data.graphs import Graphs

# A member's role, and the roles of the others who speak in the window.
Setting = tuple[str | None, tuple[str, ...]]


class Plausibility:
    """The share of other teams' states that do as an edit says, of those with the same role and the same other roles
    speaking. For a change of voice it is the share of that role's speech in the new class. A setting that no other
    team was ever in counts as 0."""

    def __init__(self, graphs: Graphs) -> None:
        # Each counter counts pairs of a team and what its member did.
        self._speech: dict[Setting, Counter[tuple[str, object]]] = defaultdict(Counter)
        self._voices: dict[str | None, Counter[tuple[str, object]]] = defaultdict(Counter)
        for position in range(len(graphs)):
            states = States(graphs.take([position]))
            team = graphs.team(position)
            for t, slot in np.argwhere(states.present):
                self._speech[_setting(states, t, slot)][team, bool(states.speaking[t, slot])] += 1
                behavior = states.behavior_at(t, slot)
                if behavior:
                    self._voices[states.members[slot].role][team, behavior] += 1

    def __call__(self, states: States, edit: Edit) -> float:
        wanted: object
        if edit.change == "voice":
            counts = self._voices[states.members[edit.slot].role]
            wanted = states.behavior(edit.slot, edit.values)
        else:
            counts = self._speech[_setting(states, edit.t, edit.slot)]
            wanted = edit.change == "speak"
        in_other_teams: Counter[object] = Counter()
        for (team, done), count in counts.items():
            if team != states.graph.team(0):
                in_other_teams[done] += count
        return in_other_teams[wanted] / max(1, in_other_teams.total())


def _setting(states: States, t: int, slot: int) -> Setting:
    other_speakers = [other for other in np.flatnonzero(states.speaking[t]) if other != slot]
    return states.members[slot].role, tuple(sorted(states.members[other].role or "" for other in other_speakers))
