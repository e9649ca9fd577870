"""Retrieving good examples from the stored prefixes, in Cypher."""

from __future__ import annotations

from typing import TYPE_CHECKING

from torch import Tensor

from teamdb.explain.goal import Goal
from teamdb.learn import prefixes
from teamdb.learn.materialize import tensors
from teamdb.learn.prediction import features_read
from teamdb.learn.tensors import Graphs
from teamdb.learn.weights import StoredFold
from teamdb.segments import Segment
from teamdb.store.models import Model
from teamdb.store.timelines import Timeline, timelines

if TYPE_CHECKING:
    from teamdb.store.database import Database


class Retriever:
    """A `Retrieve` over one fold's prefixes. Each example's recording is read once."""

    def __init__(self, db: Database, model: Model, fold: StoredFold, goal: Goal) -> None:
        self._db, self._model, self._features = db, model, features_read(fold.ensemble)
        self._where = {"space": prefixes.space(model.key, fold.index), "wanted": goal.wanted}
        self._lines: dict[str, Timeline] = {}

    def __call__(self, length: int, embeddings: Tensor) -> list[Graphs | None]:
        rows = self._db.read("learn/nearest-prefixes", length=length, embeddings=embeddings.tolist(), **self._where)
        if unread := sorted({row["recording"] for row in rows} - self._lines.keys()):
            lines = timelines(
                self._db, self._model.study.name, self._model.recordings(self._db, unread), self._features
            )
            self._lines |= {line.recording.name: line for line in lines}
        examples: list[Graphs | None] = [None] * len(embeddings)
        for row in rows:
            prefix = Segment(row["recording"], row["t"], length, row["outcome"])
            examples[row["position"]] = tensors([self._lines[prefix.recording]], [prefix])
        return examples
