"""One fold of a stored model, made ready to explain, and its suggestions as rows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from teamdb.errors import TeamdbError, nearest
from teamdb.explain import habits
from teamdb.explain.editing.edits import Edit
from teamdb.explain.editing.goal import choose_goal
from teamdb.explain.editing.search import Method, Search, Suggestion
from teamdb.explain.editing.trial import Trial
from teamdb.explain.methods import cody, example, greedy, verified
from teamdb.explain.retrieval import Retriever
from teamdb.learn import stored_prefixes
from teamdb.learn.data.graphs import Graphs
from teamdb.learn.prediction import segment_graphs
from teamdb.learn.stored_folds import StoredFold
from teamdb.store.reading.models import Model
from teamdb.store.reading.timelines import Recording

if TYPE_CHECKING:
    from teamdb.store.database import Database

METHODS: dict[str, Method] = {
    "verified": verified.verified,
    "example": example.example,
    "topology": greedy.topology,
    "behavior": greedy.behavior,
    "cody": cody.cody,
}
FROM_EXAMPLES = ("verified", "example")


def method_name(given: str) -> str:
    if given.lower() not in METHODS:
        raise TeamdbError(f"There is no method named {given}. {nearest(given, METHODS)}")
    return given.lower()


class Explainer:
    def __init__(self, db: Database, model: Model, fold: StoredFold, toward: Sequence[str] = ()) -> None:
        if not model.can_explain:
            raise TeamdbError("A random forest gives no suggestions. Choose another model with --model.")
        self.db, self.model, self.fold = db, model, fold
        self.goal = choose_goal(model.target, toward, stored_prefixes.ensure(db, model, fold))
        self.centroids = {row["name"]: row["offsets"] for row in db.read("learn/centroids", study=model.study.name)}

    @cached_property
    def retriever(self) -> Retriever:
        return Retriever(self.db, self.model, self.fold, self.goal)

    def segments(self, recording: Recording) -> Graphs:
        return segment_graphs(self.db, self.model, self.fold.ensemble, recording)

    def falling_short(self, recording: Recording) -> Graphs:
        """The segments below the goal, as rated or else as predicted. A short tail counts only if it is all."""
        graphs, full = self.segments(recording), self.model.segment_windows
        predicted = self.goal.predicted_in(self.fold.ensemble.scores(graphs, self.goal.target).mean(0))
        has_full = any(segment.windows == full for segment in graphs.segments)
        return graphs.take(
            [
                row
                for row, segment in enumerate(graphs.segments)
                if (segment.scored or segment.windows == full or not has_full)
                and not (predicted[row] if segment.outcome is None else self.goal.reached(segment.outcome))
            ]
        )

    def searches(self, graphs: Graphs, roles: Sequence[str] = (), lengths: Sequence[int] | None = None) -> list[Search]:
        """One for each graph, with examples for the prefixes of `lengths` (default: all)."""
        lengths = range(1, graphs.present.shape[1] + 1) if lengths is None else lengths
        ensemble, wanted = self.fold.ensemble, len(graphs) and lengths
        examples = self.retriever(graphs, ensemble.prefixes(graphs), lengths) if wanted else [[]] * len(graphs)
        return [
            Search(Trial(graphs.take([row]), ensemble, self.goal), own, self.centroids, roles)
            for row, own in enumerate(examples)
        ]

    def rows(self, found: Sequence[tuple[Search, list[Suggestion]]], method: str) -> list[dict[str, Any]]:
        """A row for each edit of each segment's suggestions."""
        rows, before = [], []
        for search, suggestions in found:
            for rank, suggestion in enumerate(suggestions, 1):
                shared = {"rank": rank, **self._effect(search.trial, suggestion), "method": method}
                for edit in sorted(suggestion.edits, key=lambda edit: (edit.t, edit.slot)):
                    rows.append(_described(search.trial, edit) | shared)
                    before.append(habits.speakers_before(search.trial.states, edit))
        habits.name_habits(rows, before)
        return rows

    def _effect(self, trial: Trial, suggestion: Suggestion) -> dict[str, Any]:
        edited = trial.after(suggestion.edits)
        before, after = (self.goal.value(one.scores[suggestion.judges]).mean().item() for one in (trial, edited))
        helps = self.goal.sign * (after - before) > 0
        return {"before": before, "after": after, "helps": helps, "reaches": edited.reached, "toward": str(self.goal)}


def _described(trial: Trial, edit: Edit) -> dict[str, Any]:
    (segment,), own, window_s = trial.graph.segments, trial.states, trial.graph.window_s
    row = {
        "recording": segment.recording,
        "segment_start_s": segment.t * window_s,
        "t": segment.t + edit.t,
        "start_s": (segment.t + edit.t) * window_s,
        "member": own.members[edit.slot].name,
        "role": own.members[edit.slot].role,
        "change": edit.change,
    }
    if edit.change == "voice":
        row["behavior_from"] = own.behavior(edit.slot, own.values[edit.t, edit.slot])
        row["behavior_to"] = own.behavior(edit.slot, edit.values)
    if shown := edit.evidence:
        row |= {"evidence_recording": shown.segment.recording, "evidence_member": shown.member}
        row |= {"evidence_t": shown.segment.t + edit.t, "evidence_start_s": (shown.segment.t + edit.t) * window_s}
        row["evidence_outcome"] = shown.segment.outcome
    return row
