"""Scoring a user's own edits."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

import pandas as pd

from teamdb.behaviors import CLASSES, as_measured
from teamdb.errors import TeamdbError, nearest
from teamdb.explain.editing.edits import Edit
from teamdb.explain.editing.search import Search, Suggestion
from teamdb.explain.explainer import Explainer
from teamdb.explain.suggestions import Toward, table
from teamdb.learn.stored_folds import fold_that_scores
from teamdb.names import listed, squashed
from teamdb.store.reading.models import model_to_use

if TYPE_CHECKING:
    from teamdb.store.database import Database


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
    """The model's prediction with your own edits, in the rows of `explain`. Nothing is stored.

    An edit is a member, a time in seconds, and `speak`, `stay_silent` or a behavior class. Those that fall in one
    segment are made together.
    """
    stored = model_to_use(db, target, model, study, recording)
    found = stored.recording(db, recording)
    explainer = Explainer(db, stored, fold_that_scores(db, stored, found), listed(toward))
    graphs, by_row = explainer.segments(found), defaultdict(list)
    for member, start_s, change in edits:
        t = found.window_at(start_s)
        row = next((row for row, s in enumerate(graphs.segments) if s.t <= t < s.t + s.windows), None)
        if row is None:
            raise TeamdbError(f"{recording} has no observed window at {start_s:g} s.")
        by_row[row].append((member, t - graphs.segments[row].t, change, start_s))
    results = []
    for search, (_, own) in zip(
        explainer.searches(graphs.take(sorted(by_row)), (), ()), sorted(by_row.items()), strict=True
    ):
        made = [_edit(search, *one) for one in own]
        if len({(edit.t, edit.slot) for edit in made}) < len(made):
            raise TeamdbError("Two of the edits change one member in one window. Leave one out.")
        results.append((search, [Suggestion(made)]))
    return table(explainer.rows(results, "what-if"), stored)


def _edit(search: Search, member: str, t: int, change: str, start_s: float) -> Edit:
    own, wanted = search.trial.states, squashed(change)
    names = [one.name for one in own.members]
    slots = [at for at, name in enumerate(names) if name == member] or [
        at for at, one in enumerate(own.members) if squashed(member) in (squashed(one.name), squashed(one.role or ""))
    ]
    if len(slots) != 1:
        raise TeamdbError(f"{member} does not name one member that the model reads. {nearest(member, names)}")
    slot, where = slots[0], f"{names[slots[0]]} at {start_s:g} s"
    classes = {squashed(spelling): name for name in CLASSES for spelling in (name, as_measured(name))}
    if wanted not in ("speak", "staysilent", *classes):
        raise TeamdbError(f"{change} is not a change. {nearest(change, ['speak', 'stay_silent', *CLASSES])}")
    if not own.present[t, slot]:
        raise TeamdbError(f"{where} is not present.")
    if own.speaking[t, slot] == (wanted == "speak"):
        raise TeamdbError(f"{where} {'already speaks' if wanted == 'speak' else 'is silent'}, so that changes nothing.")
    if wanted in classes:
        if not own.behavior(slot, own.values[t, slot]) or classes[wanted] not in search.centroids:
            raise TeamdbError(f"The model has no measured voice for {where}, or the study never shows that class.")
        return own.switch(t, slot, search.centroids[classes[wanted]])
    if edit := own.speech(t, slot) if wanted == "speak" else own.silence(t, slot):
        return edit
    raise TeamdbError(f"Nobody speaks in the segment of {where}, so there is no speech to copy.")
