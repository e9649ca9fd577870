"""The repository of prefix embeddings: the ratings paper's Algorithm 1."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from teamdb.learn.data.graphs import Graphs
from teamdb.learn.materialize import cut, tensors
from teamdb.learn.stored_folds import StoredFold
from teamdb.learn.validation.ensemble import Ensemble
from teamdb.store.reading.models import Model
from teamdb.store.reading.timelines import timelines
from teamdb.targets import Outcome

if TYPE_CHECKING:
    from teamdb.store.database import Database


def space(model_key: list[str], fold: int) -> str:
    """Names a fold's embedding space. Embeddings of different spaces cannot be compared."""
    return json.dumps([*model_key, fold])


def repository(model_key: list[str], fold: int, ensemble: Ensemble, graphs: Graphs, window_s: float) -> dict[str, Any]:
    """The parameters of `learn/write-prefixes`, for every prefix of `graphs`."""
    embeddings = ensemble.prefixes(graphs).tolist()
    prefixes = [
        {
            "recording": segment.recording,
            "t": segment.t,
            "start_s": segment.t * window_s,
            "length": length,
            "outcome": segment.outcome,
            "embedding": embedding,
        }
        for segment, by_length in zip(graphs.segments, embeddings, strict=True)
        for length, embedding in enumerate(by_length[: segment.windows], 1)
        # A vector of zeros has no cosine with any other.
        if any(embedding)
    ]
    return {
        "model": model_key,
        "fold": fold,
        "space": space(model_key, fold),
        "outcomes": sorted(set(graphs.outcomes)),
        "prefixes": prefixes,
    }


def ensure(db: Database, model: Model, fold: StoredFold) -> list[Outcome]:
    """Store the prefixes of all the teams that the fold did not hold out, once. Returns the outcomes among them."""
    if fold.outcomes is not None:
        return fold.outcomes
    others = [recording for recording in model.learned_from(db) if model.fold_for(recording) != fold.index]
    lines = timelines(db, model.study.name, others, fold.ensemble.encoder.features)
    scored = [segment for segment in cut(lines, model.target, model.segment_windows) if segment.scored]
    parameters = repository(model.key, fold.index, fold.ensemble, tensors(lines, scored), model.study.window_s)
    db.write(lambda transaction: transaction.run("learn/write-prefixes", **parameters))
    return parameters["outcomes"]
