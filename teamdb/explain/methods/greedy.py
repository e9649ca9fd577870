"""The real-time paper's two methods: the fewest changes of links, or of behavior classes, that reach the goal."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from teamdb.errors import TeamdbError
from teamdb.explain.editing.search import Search, Suggestion
from teamdb.explain.editing.states import Edit
from teamdb.explain.editing.trial import Trial

MOST_EDITS = 24
# After the first step, only this many states are tried again, each with the edit that did best for it.
_SHORTLIST = 48


def topology(search: Search) -> list[Suggestion]:
    return _smallest(search.trial, link_edits(search))


def behavior(search: Search) -> list[Suggestion]:
    if not search.has_voices:
        raise TeamdbError("The behavior method needs a model that reads voices. Load with --voice, and train again.")
    return _smallest(search.trial, behavior_edits(search))


def link_edits(search: Search) -> list[Edit]:
    """The N × T edits: whoever speaks stays silent, and whoever is silent speaks as they usually do."""
    edits = (search.trial.states.opposite(t, slot) for t, slot in np.argwhere(search.editable))
    return list(filter(None, edits))


def behavior_edits(search: Search) -> list[Edit]:
    """Each speaking state at the centroid of each other class. Silence is not a class to switch to or from."""
    states = search.trial.states
    edits = []
    for t, slot in np.argwhere(search.editable & states.speaking):
        current = states.behavior_at(t, slot)
        if current:
            edits += [states.switch(t, slot, offsets) for name, offsets in search.centroids.items() if name != current]
    return edits


def path(trial: Trial, edits: Sequence[Edit]) -> Iterator[tuple[Edit, Trial]]:
    """The edit that gains most, again and again until none does, each with the segment as it then is."""
    while edits:
        scores = trial.each(edits)
        gains = trial.gains(scores).mean(0)
        reaches = trial.goal.predicted_in(scores.mean(0))
        # An edit that reaches the goal comes before any that does not.
        eligible_gains = gains.masked_fill(~reaches, -np.inf) if reaches.any() else gains
        best = int(eligible_gains.argmax())
        if gains[best] <= 0:
            return
        chosen = edits[best]
        best_first = [edits[position] for position in gains.argsort(descending=True, stable=True).tolist()]
        edits = _shortlist(best_first, chosen)
        trial = trial.after([chosen])
        yield chosen, trial


def _shortlist(best_first: list[Edit], chosen: Edit) -> list[Edit]:
    best_of_state: dict[tuple[int, int], Edit] = {}
    for edit in best_first:
        best_of_state.setdefault((edit.t, edit.slot), edit)
    del best_of_state[chosen.t, chosen.slot]
    return list(best_of_state.values())[:_SHORTLIST]


def _smallest(trial: Trial, edits: Sequence[Edit]) -> list[Suggestion]:
    """A set that reaches the goal and has no edit to spare. If there is none, the one edit that gains most."""
    if trial.reached:
        return []
    chosen: list[Edit] = []
    for edit, edited in islice(path(trial, edits), MOST_EDITS):
        chosen.append(edit)
        if edited.reached:
            return [Suggestion(_pruned(trial, chosen))]
    return [Suggestion(chosen[:1])] if chosen else []


def _pruned(trial: Trial, edits: list[Edit]) -> list[Edit]:
    """Without those that the goal is reached without. The last edit is the one that reached it."""
    for spare in reversed(edits[:-1]):
        others = [edit for edit in edits if edit is not spare]
        if trial.after(others).reached:
            edits = others
    return edits
