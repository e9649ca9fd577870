"""The real-time paper's deployment: a prediction and a suggestion as each window closes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from torch import Tensor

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
    """Predict and suggest as each window of a growing transcript closes.

    Args:
        db: The connection.
        feed: The transcript, from `teamdb.etl.follow`.
        target: What to improve. It may be left out where only one target has a model.
        toward: The wanted outcome. Default: a scale's best two ratings, or a number's best quarter. Classes need it.
        model: Which of the target's models to use. Default: the latest.
        study: The study, where the other arguments leave that open.
    Yields:
        A provisional row for each window, with the prediction for its segment so far and for the recording so far,
        and the earliest useful suggestion for the last few windows. At the end come the `final` rows of `predict`.
    """
    stored_model = model_to_use(db, target, model, study)
    watcher = _Watcher(db, stored_model, listed(toward))
    for update in feed.updates(stored_model.study, stored_model.segment_windows, watcher.accept):
        rows = watcher.final(update) if update.final else [watcher.provisional(update)]
        if update.new:
            yield from ({"final": update.final, **stored_model.labels(), **row} for row in rows)


class _Watcher:
    # The first call of `accept` chooses this, since it depends on the recording's team.
    fold: StoredFold

    def __init__(self, db: Database, model: Model, toward: list[str]) -> None:
        self.db = db
        self.model = model
        self.toward = toward
        self.explainer: Explainer | None = None
        # For each segment's first window, its length so far and its scores.
        self.segments: dict[int, tuple[int, np.ndarray]] = {}

    def accept(self, recording: Recording) -> None:
        if hasattr(self, "fold"):
            return
        members = self.model.node["members"]
        if not recording.only(members).members:
            raise TeamdbError(f"The model reads only the {members}. Mark the leader in a --roster.")
        try:
            self.fold = fold_that_scores(self.db, self.model, recording)
        except TeamdbError as error:
            raise TeamdbError(f"{error}\nA live transcript gives timing and words, and with --roster, role.") from None
        has_goal = self.toward or self.model.target.built_in or not self.model.target.classes
        if has_goal:
            self.explainer = Explainer(self.db, self.model, self.fold, self.toward)
            # Reading all the examples now keeps later windows quick.
            self.explainer.retriever.read()

    def provisional(self, update: Update) -> dict[str, Any]:
        graph = self._segment_so_far(update)
        (segment,) = graph.segments
        scores = self.fold.ensemble.scores(graph, self.model.target).mean(0)[0]
        self.segments[update.first] = segment.windows, scores.numpy()
        lengths, of_segments = zip(*self.segments.values(), strict=True)
        speaking = graph.column("speaking")[0, -1].tolist()
        speakers = [member.name for member, speaks in zip(graph.members[0], speaking, strict=True) if speaks > 0]
        return {
            "recording": segment.recording,
            "t": update.t,
            "end_s": (update.t + 1) * graph.window_s,
            "segment_start_s": update.first * graph.window_s,
            "speaking": ", ".join(speakers),
            "revised_from_t": update.revised_from,
            **self._read(scores.numpy(), prefix=""),
            **self._read(np.average(of_segments, 0, lengths), prefix="recording_"),
            "skill": self.model.skill and segment.windows * graph.window_s >= self.model.node["skill_from_s"],
            **{f"suggestion_{name}": value for name, value in self._suggestion(graph, scores).items()},
        }

    def final(self, update: Update) -> list[dict[str, Any]]:
        target = self.model.target
        line = update.line.only(self.model.node["members"])
        graphs = tensors([line], cut([line], target, self.model.segment_windows))
        rows = prediction_rows(self.fold, target, line.recording, graphs, self.model.segment_windows)
        return [{name: value for name, value in row.items() if name != "probabilities"} for row in rows]

    def _segment_so_far(self, update: Update) -> Graphs:
        line = update.line.only(self.model.node["members"])
        # The update's line begins with the segment, and not with the recording.
        within_line = Segment(line.recording.name, 0, update.t + 1 - update.first)
        return replace(tensors([line], [within_line]), segments=(replace(within_line, t=update.first),))

    def _read(self, scores: np.ndarray, prefix: str) -> dict[str, Any]:
        return {prefix + name: value for name, value in read_scores(self.model.target, scores).items()}

    def _suggestion(self, graph: Graphs, scores: Tensor) -> dict[str, Any]:
        """The earliest recent one that is worth saying, or else blanks."""
        if self.explainer and not self.explainer.goal.predicted_in(scores):
            recent_lengths = range(1, graph.segments[0].windows + 1)[-_RECENT_WINDOWS:]
            (search,) = self.explainer.searches(graph, lengths=recent_lengths)
            for suggestion in sorted(verified(search), key=lambda suggestion: suggestion.edits[0].t):
                (row,) = self.explainer.rows([(search, [suggestion])], "verified")
                if abs(row["after"] - row["before"]) >= _WORTH_SAYING * search.trial.least_gain:
                    return {name: row[name] for name in _SUGGESTION}
        return dict.fromkeys(_SUGGESTION)
