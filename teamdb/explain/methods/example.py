"""Example-based counterfactuals: the ratings paper's Algorithm 2.

For each prefix in turn, take the most similar prefix that ended well, rank what its members did by saliency, and
return the first thing that this team did otherwise. As in the paper, nothing checks that the change helps.
"""

import numpy as np

from teamdb.explain.editing.edits import Edit, States
from teamdb.explain.editing.search import Search, Suggestion, evidence
from teamdb.explain.methods.matching import match_by_role
from teamdb.explain.methods.saliency import saliency


def example(search: Search) -> list[Suggestion]:
    for length, examples in enumerate(search.examples, 1):
        if examples and (edit := _first_difference(search, examples[0], length)):
            return [Suggestion([edit], iterations=length)]
    return []


def _first_difference(search: Search, better: States, length: int) -> Edit | None:
    own, editable = search.trial.states, search.editable
    ranked = saliency(search.trial.ensemble, better.graph.prefix(length), search.trial.goal)
    components = np.stack([ranked.links.numpy(), ranked.behaviors.numpy()])
    partner = match_by_role(better, own, length)
    order = np.unravel_index(np.argsort(-components, None, kind="stable"), components.shape)
    for of_voice, t, theirs in zip(*order, strict=True):
        slot = partner.get(theirs)
        if slot is None or not (better.present[t, theirs] and editable[t, slot]):
            continue
        shown, source = better.values[t, theirs], evidence(better, theirs)
        if of_voice:
            mine, wanted = own.behavior(slot, own.values[t, slot]), better.behavior(theirs, shown)
            if mine and wanted in search.centroids and wanted != mine:
                return own.switch(t, slot, search.centroids[wanted], source)
        elif own.speaking[t, slot] != better.speaking[t, theirs]:
            return own.silence(t, slot, source) if own.speaking[t, slot] else own.speech(t, slot, shown, source)
    return None
