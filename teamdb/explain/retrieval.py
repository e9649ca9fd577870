"""Retrieving good examples from the stored prefixes, in Cypher."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from torch import Tensor

from teamdb.explain.editing.edits import States
from teamdb.explain.editing.goal import Goal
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


class Retriever:
    """Finds examples among one fold's prefixes. Each example's recording is read once."""

    def __init__(self, db: Database, model: Model, fold: StoredFold, goal: Goal) -> None:
        self._db, self._model = db, model
        self._where = {"space": stored_prefixes.space(model.key, fold.index), "wanted": goal.wanted}
        self._features = features_read(fold.ensemble)
        self._segments = {
            (row["recording"], row["t"]): Segment(**row) for row in db.read("learn/good-segments", **self._where)
        }
        self._graphs: dict[tuple[str, int], Graphs] = {}
        self._aligned: dict[tuple[object, ...], States] = {}

    def __call__(self, graphs: Graphs, embeddings: Tensor, lengths: Sequence[int]) -> list[list[list[States]]]:
        """For each graph and window, its nearest examples in order. Only prefixes of `lengths` are looked up."""
        asked = [
            {"length": length, "embeddings": embeddings[rows, length - 1].tolist(), "rows": rows}
            for length in lengths
            if (
                rows := [
                    at
                    for at, s in enumerate(graphs.segments)
                    if s.windows >= length and embeddings[at, length - 1].any()
                ]
            )
        ]
        found = self._db.read("learn/nearest-prefixes", asked=asked, limit=NEIGHBOURS, **self._where)
        self.read({recording for row in found for recording, _ in row["nearest"]})
        examples: list[list[list[States]]] = [[[] for _ in range(segment.windows)] for segment in graphs.segments]
        for row in found:
            examples[row["row"]][row["length"] - 1] = [self._states((name, t), graphs) for name, t in row["nearest"]]
        return examples

    def read(self, names: set[str] | None = None) -> None:
        """Read these recordings' good segments, or else all, unless they have been read."""
        unread = [
            s for key, s in self._segments.items() if key not in self._graphs and (names is None or key[0] in names)
        ]
        if unread:
            described = self._model.recordings(self._db, sorted({segment.recording for segment in unread}))
            graphs = tensors(timelines(self._db, self._model.study.name, described, self._features), unread)
            self._graphs |= {(s.recording, s.t): graphs.take([row]) for row, s in enumerate(unread)}

    def _states(self, key: tuple[str, int], like: Graphs) -> States:
        """The example in the columns of the graphs that it is compared with."""
        if (cached := (*key, hash(like.columns))) not in self._aligned:
            graph = self._graphs[key]
            self._aligned[cached] = States(replace(graph, values=graph.aligned(like.columns), columns=like.columns))
        return self._aligned[cached]
