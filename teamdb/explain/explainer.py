"""One fold of a stored model, made ready to explain, and its suggestions as rows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from teamdb.errors import TeamdbError, nearest
from teamdb.explain import habits
from teamdb.explain.editing.goal import choose_goal
from teamdb.explain.editing.search import Method, Search, Suggestion
from teamdb.explain.editing.states import Edit, States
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


def method_name(typed: str) -> str:
    if typed.lower() not in METHODS:
        raise TeamdbError(f"There is no method named {typed}. {nearest(typed, METHODS)}")
    return typed.lower()


class Explainer:
    def __init__(self, db: Database, model: Model, fold: StoredFold, toward: Sequence[str] = ()) -> None:
        self.db = db
        self.model = model
        self.fold = fold
        self.goal = choose_goal(model.target, toward, stored_prefixes.ensure(db, model, fold))
        self.centroids = {row["name"]: row["offsets"] for row in db.read("learn/centroids", study=model.study.name)}

    @cached_property
    def retriever(self) -> Retriever:
        return Retriever(self.db, self.model, self.fold, self.goal)

    def segments(self, recording: Recording) -> Graphs:
        return segment_graphs(self.db, self.model, self.fold.ensemble, recording)

    def falling_short(self, recording: Recording) -> Graphs:
        """The segments below the goal, as rated or else as predicted. A short tail counts only if it is all."""
        graphs = self.segments(recording)
        predicted_to_reach = self.goal.predicted_in(self.fold.ensemble.scores(graphs, self.goal.target).mean(0))
        is_full = [segment.windows == self.model.segment_windows for segment in graphs.segments]
        short_of_goal = []
        for position, segment in enumerate(graphs.segments):
            counts = segment.scored or is_full[position] or not any(is_full)
            reaches = predicted_to_reach[position] if segment.outcome is None else self.goal.reached(segment.outcome)
            if counts and not reaches:
                short_of_goal.append(position)
        return graphs.take(short_of_goal)

    def searches(self, graphs: Graphs, roles: Sequence[str] = (), lengths: Sequence[int] | None = None) -> list[Search]:
        """One for each graph, with examples for the prefixes of `lengths` (default: all)."""
        ensemble = self.fold.ensemble
        if lengths is None:
            lengths = range(1, graphs.present.shape[1] + 1)
        if len(graphs) and lengths:
            examples = self.retriever(graphs, ensemble.prefixes(graphs), lengths)
        else:
            examples = [[] for _ in graphs.segments]
        return [
            Search(Trial(graphs.take([position]), ensemble, self.goal), of_graph, self.centroids, roles)
            for position, of_graph in enumerate(examples)
        ]

    def rows(self, results: Sequence[tuple[Search, list[Suggestion]]], method: str) -> list[dict[str, Any]]:
        """A row for each edit of each segment's suggestions."""
        rows = []
        speakers_of_rows = []
        for search, suggestions in results:
            for rank, suggestion in enumerate(suggestions, 1):
                shared = {"rank": rank, **self._effect(search.trial, suggestion), "method": method}
                for edit in sorted(suggestion.edits, key=lambda edit: (edit.t, edit.slot)):
                    rows.append(_described(search.trial.states, edit) | shared)
                    speakers_of_rows.append(habits.speakers_before(search.trial.states, edit))
        habits.name_habits(rows, speakers_of_rows)
        return rows

    def _effect(self, trial: Trial, suggestion: Suggestion) -> dict[str, Any]:
        edited = trial.after(suggestion.edits)
        before = self.goal.value(trial.scores[suggestion.judges]).mean().item()
        after = self.goal.value(edited.scores[suggestion.judges]).mean().item()
        helps = self.goal.sign * (after - before) > 0
        return {"before": before, "after": after, "helps": helps, "reaches": edited.reached, "toward": str(self.goal)}


def _described(states: States, edit: Edit) -> dict[str, Any]:
    (segment,) = states.graph.segments
    window_s = states.graph.window_s
    row = {
        "recording": segment.recording,
        "segment_start_s": segment.t * window_s,
        "t": segment.t + edit.t,
        "start_s": (segment.t + edit.t) * window_s,
        "member": states.members[edit.slot].name,
        "role": states.members[edit.slot].role,
        "change": edit.change,
    }
    if edit.change == "voice":
        row["behavior_from"] = states.behavior_at(edit.t, edit.slot)
        row["behavior_to"] = states.behavior(edit.slot, edit.values)
    if edit.evidence:
        example = edit.evidence.segment
        row |= {
            "evidence_recording": example.recording,
            "evidence_member": edit.evidence.member,
            "evidence_t": example.t + edit.t,
            "evidence_start_s": (example.t + edit.t) * window_s,
            "evidence_outcome": example.outcome,
        }
    return row
