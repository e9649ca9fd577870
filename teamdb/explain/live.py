"""The real-time paper's deployment: a prediction and a suggestion as each window closes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from teamdb.errors import TeamdbError
from teamdb.explain.explainer import Explainer
from teamdb.explain.methods.verified import verified
from teamdb.explain.suggestions import Toward
from teamdb.learn.data.graphs import Graphs
from teamdb.learn.materialize import cut, tensors
from teamdb.learn.prediction_rows import prediction_rows, read_scores
from teamdb.learn.stored_folds import StoredFold, fold_that_scores
from teamdb.names import listed
from teamdb.segments import Segment
from teamdb.store.reading.models import Model, model_to_use
from teamdb.store.reading.timelines import Recording
from teamdb.updates import Feed, Update

if TYPE_CHECKING:
    from teamdb.store.database import Database


# Advice about anything earlier than this many windows comes too late to act on.
_RECENT_WINDOWS = 4
# Interrupting a team takes this many times the least gain that a debrief would mention.
_WORTH_SAYING = 20
_SUGGESTION = ("start_s", "member", "role", "change", "before", "after")


def watch(
    db: Database,
    feed: Feed,
    target: str | None = None,
    *,
    toward: Toward = None,
    model: str | None = None,
    study: str | None = None,
) -> Iterator[dict[str, Any]]:
    """A row as each window of `feed` (from `teamdb.etl.follow`) closes, and at its end the `final` rows of `predict`.

    A window's row is provisional: it has the prediction for its segment so far and for the recording so far, and the
    earliest useful suggestion for the last few windows.
    """
    stored = model_to_use(db, target, model, study)
    watcher = _Watcher(db, stored, listed(toward))
    for update in feed.updates(stored.study, stored.segment_windows, watcher.accept):
        rows = watcher.final(update) if update.final else [watcher.provisional(update)]
        if update.new:
            yield from ({"final": update.final, **stored.labels(), **row} for row in rows)


class _Watcher:
    fold: StoredFold

    def __init__(self, db: Database, model: Model, toward: list[str]) -> None:
        self.db, self.model, self.toward = db, model, toward
        self.explainer: Explainer | None = None
        # For each segment, its length so far and its scores.
        self.segments: dict[int, tuple[int, np.ndarray]] = {}

    def accept(self, recording: Recording) -> None:
        if hasattr(self, "fold"):
            return
        model, target = self.model, self.model.target
        if not recording.only(model.node["members"]).members:
            raise TeamdbError(f"The model reads only the {model.node['members']}. Mark the leader in a --roster.")
        try:
            self.fold = fold_that_scores(self.db, model, recording)
        except TeamdbError as error:
            raise TeamdbError(f"{error}\nA live transcript gives timing and words, and with --roster, role.") from None
        if model.can_explain and (self.toward or target.built_in or not target.classes):
            self.explainer = Explainer(self.db, model, self.fold, self.toward)
            self.explainer.retriever.read()

    def provisional(self, update: Update) -> dict[str, Any]:
        line, target = update.line.only(self.model.node["members"]), self.model.target
        length, window_s = update.t + 1 - update.first, line.recording.window_s
        graph = tensors([line], [Segment(line.recording.name, 0, length)])
        graph = replace(graph, segments=(replace(graph.segments[0], t=update.first),))
        scores = self.fold.ensemble.scores(graph, target).mean(0)[0]
        self.segments[update.first] = length, scores.numpy()
        lengths, own = zip(*self.segments.values(), strict=True)
        speakers = graph.column("speaking")[0, -1].tolist()
        falls_short = self.explainer and not self.explainer.goal.predicted_in(scores)
        return {
            "recording": line.recording.name,
            "t": update.t,
            "end_s": (update.t + 1) * window_s,
            "segment_start_s": update.first * window_s,
            "speaking": ", ".join(one.name for one, spoke in zip(graph.members[0], speakers, strict=True) if spoke > 0),
            "revised_from_t": update.revised_from,
            **self._read(scores.numpy(), ""),
            **self._read(np.average(own, 0, lengths), "recording_"),
            "skill": self.model.skill and length * window_s >= self.model.node["skill_from_s"],
            **{f"suggestion_{name}": None for name in _SUGGESTION},
            **(self._suggestion(graph, length) if falls_short else {}),
        }

    def final(self, update: Update) -> list[dict[str, Any]]:
        model, line = self.model, update.line.only(self.model.node["members"])
        graphs = tensors([line], cut([line], model.target, model.segment_windows))
        scores = self.fold.ensemble.scores(graphs, model.target).numpy()
        rows = prediction_rows(
            model.target, line.recording, graphs.segments, scores, self.fold.errors, model.segment_windows
        )
        return [{name: value for name, value in row.items() if name != "probabilities"} for row in rows]

    def _read(self, scores: np.ndarray, prefix: str) -> dict[str, Any]:
        return {prefix + name: value for name, value in read_scores(self.model.target, scores).items()}

    def _suggestion(self, graph: Graphs, length: int) -> dict[str, Any]:
        assert self.explainer
        (search,) = self.explainer.searches(graph, (), range(max(length - _RECENT_WINDOWS, 0) + 1, length + 1))
        for suggestion in sorted(verified(search), key=lambda one: one.edits[0].t):
            (row,) = self.explainer.rows([(search, [suggestion])], "verified")
            if abs(row["after"] - row["before"]) >= _WORTH_SAYING * search.trial.least_gain:
                return {f"suggestion_{name}": row[name] for name in _SUGGESTION}
        return {}
