"""Scoring a recording with a stored model."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from teamdb.errors import TeamdbError
from teamdb.features import SPEAKING, Feature
from teamdb.learn.data.graphs import Graphs
from teamdb.learn.materialize import cut, tensors
from teamdb.learn.prediction_rows import prediction_rows
from teamdb.learn.stored_folds import fold_that_scores
from teamdb.learn.validation.ensemble import Ensemble
from teamdb.store.reading.models import Model, model_to_use
from teamdb.store.reading.timelines import Recording, timelines

if TYPE_CHECKING:
    from teamdb.store.database import Database


def predict(
    db: Database, recording: str, target: str | None = None, *, model: str | None = None, study: str | None = None
) -> pd.DataFrame:
    """A row for each segment and one for the whole recording, from models that never saw its team. They are stored.

    For an ordinal or numeric target, `low` to `high` is an 80% interval for the rating, from the errors on other
    teams. For classes it is the middle 80% of the seeds' probabilities for the predicted class.
    """
    return predict_with(db, model_to_use(db, target, model, study, recording), recording)


def predict_with(db: Database, stored: Model, recording: str) -> pd.DataFrame:
    found = stored.recording(db, recording)
    fold = fold_that_scores(db, stored, found)
    graphs = segment_graphs(db, stored, fold.ensemble, found)
    scores = fold.ensemble.scores(graphs, stored.target).numpy()
    rows = prediction_rows(stored.target, found, graphs.segments, scores, fold.errors, stored.segment_windows)
    where = {"model": stored.key, "digests": {recording: found.digest}}
    db.write(lambda transaction: transaction.run("learn/write-predictions", **where, rows=rows))
    unused = {"classes": ["expected"], "numeric": ["probability"], "ordinal": []}[stored.target.kind]
    table = pd.DataFrame(rows).drop(columns=["t", "probabilities", *unused])
    return table.astype({"rated": "Int64"} if stored.target.scale else {}).assign(**stored.labels())


def segment_graphs(db: Database, model: Model, ensemble: Ensemble, recording: Recording) -> Graphs:
    """The recording cut as the model's training data was, with the features that the ensemble reads."""
    lines = timelines(db, model.study.name, [recording], features_read(ensemble))
    segments = cut(lines, model.target, model.segment_windows)
    if not segments:
        raise TeamdbError(f"{recording.name} has no observed windows to score.")
    return tensors(lines, segments)


def features_read(ensemble: Ensemble) -> list[Feature]:
    """Edits need `speaking` even where the model does not read it."""
    return sorted({*ensemble.encoder.features, SPEAKING})
