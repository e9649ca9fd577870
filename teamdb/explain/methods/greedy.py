"""The real-time paper's two methods: the fewest changes of links, or of behavior classes, that reach the goal."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from teamdb.errors import TeamdbError
from teamdb.explain.editing.edits import Edit
from teamdb.explain.editing.search import Search, Suggestion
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
    own = search.trial.states
    edits = (own.silence(*at) if own.speaking[tuple(at)] else own.speech(*at) for at in np.argwhere(search.editable))
    return list(filter(None, edits))


def behavior_edits(search: Search) -> list[Edit]:
    """Each speaking state at the centroid of each other class. Silence is not a class to switch to or from."""
    own = search.trial.states
    return [
        own.switch(t, slot, offsets)
        for t, slot in np.argwhere(search.editable & own.speaking)
        if (mine := own.behavior(slot, own.values[t, slot]))
        for name, offsets in search.centroids.items()
        if name != mine
    ]


def path(trial: Trial, edits: Sequence[Edit]) -> Iterator[tuple[Edit, Trial]]:
    """The edit that gains most, again and again until none does, each with the segment as it then is."""
    while edits:
        scores = trial.each(edits)
        gains, reaches = trial.gains(scores).mean(0), trial.goal.predicted_in(scores.mean(0))
        best = int(gains.masked_fill(~reaches & reaches.any(), -np.inf).argmax())
        if gains[best] <= 0:
            return
        edit = edits[best]
        by_state: dict[tuple[int, int], Edit] = {}
        for other in (edits[at] for at in gains.argsort(descending=True, stable=True).tolist()):
            by_state.setdefault((other.t, other.slot), other)
        del by_state[edit.t, edit.slot]
        trial, edits = trial.after([edit]), list(by_state.values())[:_SHORTLIST]
        yield edit, trial


def _smallest(trial: Trial, edits: Sequence[Edit]) -> list[Suggestion]:
    """A set that reaches the goal and has no edit to spare. If there is none, the one edit that gains most."""
    chosen: list[Edit] = []
    for edit, edited in islice(() if trial.reached else path(trial, edits), MOST_EDITS):
        chosen.append(edit)
        if edited.reached:
            for spare in chosen[-2::-1]:
                if trial.after(rest := [other for other in chosen if other is not spare]).reached:
                    chosen = rest
            return [Suggestion(chosen)]
    return [Suggestion(chosen[:1])] if chosen else []
