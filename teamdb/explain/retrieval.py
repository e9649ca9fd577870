"""Retrieving good examples from the stored prefixes, in Cypher."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from torch import Tensor

from teamdb.explain.editing.goal import Goal
from teamdb.explain.editing.states import States
from teamdb.learn import stored_prefixes
from teamdb.learn.data.graphs import Graphs
from teamdb.learn.materialize import tensors
from teamdb.learn.prediction import features_read
from teamdb.learn.stored_folds import StoredFold
from teamdb.segments import Segment
from teamdb.store.reading.models import Model
from teamdb.store.reading.timelines import timelines

if TYPE_CHECKING:
    from teamdb.store.database import Database

NEIGHBOURS = 8


# A segment's recording and first window.
Place = tuple[str, int]


class Retriever:
    """Finds examples among one fold's prefixes. Each example's recording is read once."""

    def __init__(self, db: Database, model: Model, fold: StoredFold, goal: Goal) -> None:
        self._db = db
        self._model = model
        self._among = {"space": stored_prefixes.space(model.key, fold.index), "wanted": goal.wanted}
        self._features = features_read(fold.ensemble)
        self._good_segments = [Segment(**row) for row in db.read("learn/good-segments", **self._among)]
        self._graphs: dict[Place, Graphs] = {}
        self._states: dict[tuple[Place, int], States] = {}

    def __call__(self, graphs: Graphs, embeddings: Tensor, lengths: Sequence[int]) -> list[list[list[States]]]:
        """For each graph and window, its nearest examples in order. Only prefixes of `lengths` are looked up.

        `embeddings` are those of the graphs' prefixes, as [graphs, windows, any].
        """
        asked = []
        for length in lengths:
            positions = [
                position
                for position, segment in enumerate(graphs.segments)
                if segment.windows >= length and embeddings[position, length - 1].any()
            ]
            if positions:
                asked.append(
                    {"length": length, "embeddings": embeddings[positions, length - 1].tolist(), "graphs": positions}
                )
        rows = self._db.read("learn/nearest-prefixes", asked=asked, limit=NEIGHBOURS, **self._among)
        self.read({recording for row in rows for recording, _ in row["nearest"]})

        examples: list[list[list[States]]] = [[[] for _ in range(segment.windows)] for segment in graphs.segments]
        for row in rows:
            nearest = [self._example((recording, t), graphs) for recording, t in row["nearest"]]
            examples[row["graph"]][row["length"] - 1] = nearest
        return examples

    def read(self, names: set[str] | None = None) -> None:
        """Read these recordings' good segments, or else all, unless they have been read."""
        wanted = [segment for segment in self._good_segments if names is None or segment.recording in names]
        unread = [segment for segment in wanted if (segment.recording, segment.t) not in self._graphs]
        if not unread:
            return
        recordings = self._model.recordings(self._db, sorted({segment.recording for segment in unread}))
        graphs = tensors(timelines(self._db, self._model.study.name, recordings, self._features), unread)
        for position, segment in enumerate(unread):
            self._graphs[segment.recording, segment.t] = graphs.take([position])

    def _example(self, place: Place, like: Graphs) -> States:
        """In the columns of the graphs that it is compared with."""
        key = (place, hash(like.columns))
        if key not in self._states:
            graph = self._graphs[place]
            self._states[key] = States(replace(graph, values=graph.aligned(like.columns), columns=like.columns))
        return self._states[key]
