"""Example-based counterfactuals: the ratings paper's Algorithm 2.

For each prefix in turn, take the most similar prefix that ended well, rank what its members did by saliency, and
return the first thing that this team did otherwise. As in the paper, nothing checks that the change helps.
"""

import numpy as np

from teamdb.explain.editing.search import Search, Suggestion
from teamdb.explain.editing.states import Edit, States
from teamdb.explain.methods.matching import match_by_role
from teamdb.explain.methods.saliency import saliency


def example(search: Search) -> list[Suggestion]:
    for length, examples in enumerate(search.examples, 1):
        edit = _first_difference(search, examples[0], length) if examples else None
        if edit:
            return [Suggestion([edit], iterations=length)]
    return []


def _first_difference(search: Search, better: States, length: int) -> Edit | None:
    team = search.trial.states
    editable = search.editable
    partners = match_by_role(better, team, length)
    salient = saliency(search.trial.ensemble, better.graph.prefix(length), search.trial.goal)
    components = np.stack([salient.links.numpy(), salient.behaviors.numpy()])  # [2, windows, slots]
    most_salient_first = np.unravel_index(np.argsort(-components, None, kind="stable"), components.shape)
    for is_voice, t, their_slot in zip(*most_salient_first, strict=True):
        slot = partners.get(their_slot)
        if slot is None or not (better.present[t, their_slot] and editable[t, slot]):
            continue
        if is_voice:
            ours = team.behavior_at(t, slot)
            theirs = better.behavior_at(t, their_slot)
            if ours and theirs in search.centroids and theirs != ours:
                return team.switch(t, slot, search.centroids[theirs], better.evidence(their_slot))
        elif team.speaking[t, slot] != better.speaking[t, their_slot]:
            return team.opposite(t, slot, better.values[t, their_slot], better.evidence(their_slot))
    return None
