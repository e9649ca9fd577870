"""Suggestions for a recording, from a stored model."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from teamdb.errors import TeamdbError, nearest
from teamdb.explain.edits import Edit, apply
from teamdb.explain.example import first_differences
from teamdb.explain.goal import Goal, choose_goal
from teamdb.explain.retrieval import Retriever
from teamdb.learn import prefixes
from teamdb.learn.ensemble import Ensemble
from teamdb.learn.prediction import segment_graphs
from teamdb.learn.tensors import Graphs
from teamdb.learn.weights import fold_that_scores
from teamdb.options import listed
from teamdb.store.models import model_and_recording

if TYPE_CHECKING:
    from teamdb.store.database import Database

log = logging.getLogger(__name__)

METHODS = ("example",)
_COLUMNS = [
    *("recording", "segment_start_s", "rank", "t", "start_s", "member", "role", "change", "before", "after", "helps"),
    *("toward", "evidence_recording", "evidence_start_s", "evidence_outcome", "method"),
]


def explain(
    db: Database,
    recording: str,
    target: str | None = None,
    *,
    toward: str | float | Sequence[str | float] | None = None,
    method: str = "example",
    model: str | None = None,
    study: str | None = None,
) -> pd.DataFrame:
    """A suggestion for each segment that falls short of the wanted outcome, as rated or else as predicted.

    `before` and `after` are the expected rating without and with the change (for classes, the wanted one's
    probability), from models that never saw this team. They are the model's prediction, not a proven effect. The rows
    replace those stored for this model and recording.
    """
    if method not in METHODS:
        raise TeamdbError(f"There is no method named {method}. {nearest(method, METHODS)}")
    stored, found = model_and_recording(db, recording, target, model, study)
    if not stored.can_explain:
        raise TeamdbError("A random forest has no gradients to explain. Choose another model with --model.")
    fold = fold_that_scores(db, stored, found)
    goal = choose_goal(stored.target, listed(toward), prefixes.ensure(db, stored, fold))
    graphs = segment_graphs(db, stored, fold.ensemble, found)
    short = graphs.take(_falling_short(graphs, fold.ensemble, goal, stored.segment_windows))
    edits = first_differences(short, fold.ensemble, goal, Retriever(db, stored, fold, goal)) if len(short) else {}
    rows = [
        {**_row(short.take([row]), edit, fold.ensemble, goal, found.window_s), "method": method}
        for row, edit in edits.items()
    ]
    db.write(lambda tx: tx.run("learn/write-suggestions", model=stored.key, recording=recording, rows=rows))
    if not rows:
        reason = "differs from its examples" if len(short) else f"falls short of {stored.target.name} {goal}"
        log.info("There is nothing to suggest: no segment of %s %s.", recording, reason)
    return pd.DataFrame(rows, columns=_COLUMNS).assign(**stored.labels())


def _falling_short(graphs: Graphs, ensemble: Ensemble, goal: Goal, segment_windows: int) -> list[int]:
    """The rows to explain. Short tails are left out, as in training, unless there is nothing else."""
    scores, levels = ensemble.scores(graphs, goal.target).mean(0), goal.target.levels
    predicted = [levels[int(own.argmax())] if levels else own.item() for own in scores]
    has_full = any(segment.windows == segment_windows for segment in graphs.segments)
    return [
        row
        for row, segment in enumerate(graphs.segments)
        if (segment.scored or segment.windows == segment_windows or not has_full)
        and not goal.reached(predicted[row] if segment.outcome is None else segment.outcome)
    ]


def _row(graph: Graphs, edit: Edit, ensemble: Ensemble, goal: Goal, window_s: float) -> dict[str, Any]:
    before, after = (goal.value(ensemble.scores(g, goal.target)).mean().item() for g in (graph, apply(graph, edit)))
    (segment,), (example,) = graph.segments, edit.example.segments
    member = graph.members[0][edit.slot]
    return {
        "recording": segment.recording,
        "segment_start_s": segment.t * window_s,
        "rank": 1,
        "t": segment.t + edit.t,
        "start_s": (segment.t + edit.t) * window_s,
        "member": member.name,
        "role": member.role,
        "change": edit.change,
        "before": before,
        "after": after,
        "helps": goal.sign * (after - before) > 0,
        "toward": str(goal),
        "evidence_recording": example.recording,
        "evidence_t": example.t + edit.t,
        "evidence_start_s": (example.t + edit.t) * window_s,
        "evidence_member": edit.example.members[0][edit.example_slot].name,
        "evidence_outcome": example.outcome,
    }
