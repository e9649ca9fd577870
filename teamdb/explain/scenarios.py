"""Scoring a user's own edits."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from teamdb.behaviors import CLASSES, as_measured
from teamdb.errors import TeamdbError, nearest
from teamdb.explain.editing.search import Search, Suggestion
from teamdb.explain.editing.states import Edit, States
from teamdb.explain.explainer import Explainer
from teamdb.explain.suggestions import Toward, table
from teamdb.learn.data.graphs import Graphs
from teamdb.learn.stored_folds import fold_that_scores
from teamdb.names import listed, squashed
from teamdb.store.reading.models import model_to_use
from teamdb.store.reading.timelines import Recording

if TYPE_CHECKING:
    from teamdb.store.database import Database

# Each change by the ways in which it can be typed.
_CHANGES = {squashed(name): name for name in ("speak", "stay_silent", *CLASSES)}
_CHANGES |= {squashed(as_measured(name)): name for name in CLASSES}


class _Asked(NamedTuple):
    """An edit as it was typed, and its window `t` within its segment."""

    member: str
    start_s: float
    change: str
    t: int


def what_if(
    db: Database,
    recording: str,
    edits: Iterable[tuple[str, float, str]],
    target: str | None = None,
    *,
    toward: Toward = None,
    model: str | None = None,
    study: str | None = None,
) -> pd.DataFrame:
    """Score your own edits of a recording. Nothing is stored.

    Args:
        db: The connection.
        recording: The recording's name.
        edits: Each is a member or role, a time in seconds, and "speak", "stay_silent" or a behavior class. Those that
            fall in one segment are made together.
        target: What to improve. It may be left out where only one target has a model.
        toward: The wanted outcome. Default: a scale's best two ratings, or a number's best quarter. Classes need it.
        model: Which of the target's models to use. Default: the latest.
        study: The study, where the other arguments leave that open.
    Returns:
        The rows of `explain`.
    """
    stored_model = model_to_use(db, target, model, study, recording)
    stored_recording = stored_model.recording(db, recording)
    explainer = Explainer(db, stored_model, fold_that_scores(db, stored_model, stored_recording), listed(toward))
    graphs = explainer.segments(stored_recording)

    by_segment = defaultdict(list)
    for member, start_s, change in edits:
        position, t = _locate(graphs, stored_recording, start_s)
        by_segment[position].append(_Asked(member, start_s, change, t))
    results = []
    for position in sorted(by_segment):
        (search,) = explainer.searches(graphs.take([position]), lengths=())
        made = [_edit(search, asked) for asked in by_segment[position]]
        if len({(edit.t, edit.slot) for edit in made}) < len(made):
            raise TeamdbError("Two of the edits change one member in one window. Leave one out.")
        results.append((search, [Suggestion(made)]))
    return table(explainer.rows(results, "what-if"), stored_model)


def _locate(graphs: Graphs, recording: Recording, start_s: float) -> tuple[int, int]:
    """The position of the segment that holds a time, and the window within it."""
    t = recording.window_at(start_s)
    for position, segment in enumerate(graphs.segments):
        if segment.t <= t < segment.t + segment.windows:
            return position, t - segment.t
    raise TeamdbError(f"{recording.name} has no observed window at {start_s:g} s.")


def _edit(search: Search, asked: _Asked) -> Edit:
    states = search.trial.states
    slot = _slot(states, asked.member)
    change = _CHANGES.get(squashed(asked.change))
    where = f"{states.members[slot].name} at {asked.start_s:g} s"
    if change is None:
        raise TeamdbError(f"{asked.change} is not a change. {nearest(asked.change, _CHANGES.values())}")
    if not states.present[asked.t, slot]:
        raise TeamdbError(f"{where} is not present.")
    if states.speaking[asked.t, slot] == (change == "speak"):
        raise TeamdbError(f"{where} {'already speaks' if change == 'speak' else 'is silent'}, so that changes nothing.")
    if change in CLASSES:
        if not states.behavior_at(asked.t, slot) or change not in search.centroids:
            raise TeamdbError(f"The model has no measured voice for {where}, or the study never shows that class.")
        return states.switch(asked.t, slot, search.centroids[change])
    edit = states.opposite(asked.t, slot)
    if edit is None:
        raise TeamdbError(f"Nobody speaks in the segment of {where}, so there is no speech to copy.")
    return edit


def _slot(states: States, typed: str) -> int:
    """Of the member with just this name, or else the only one whose name or role is spelled much like it."""
    names = [member.name for member in states.members]
    if typed in names:
        return names.index(typed)
    slots = [
        slot
        for slot, member in enumerate(states.members)
        if squashed(typed) in (squashed(member.name), squashed(member.role or ""))
    ]
    if len(slots) != 1:
        raise TeamdbError(f"{typed} does not name one member that the model reads. {nearest(typed, names)}")
    return slots[0]
