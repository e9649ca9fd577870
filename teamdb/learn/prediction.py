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

_WITHOUT_MEANING = {"classes": ["expected"], "numeric": ["probability"], "ordinal": []}


def predict(
    db: Database, recording: str, target: str | None = None, *, model: str | None = None, study: str | None = None
) -> pd.DataFrame:
    """Score a recording with models that never saw its team, and store the predictions.

    Args:
        db: The connection.
        recording: The recording's name.
        target: What to predict. It may be left out where only one target has a model.
        model: Which of the target's models to use. Default: the latest.
        study: The study, where several have this recording.
    Returns:
        A row for each segment, and one for the whole recording. For an ordinal or numeric target, `low` to `high` is
        an 80% interval for the rating, from the errors on other teams. For classes it is the middle 80% of the seeds'
        probabilities for the predicted class.
    """
    return predict_with(db, model_to_use(db, target, model, study, recording), recording)


def predict_with(db: Database, model: Model, recording_name: str) -> pd.DataFrame:
    recording = model.recording(db, recording_name)
    fold = fold_that_scores(db, model, recording)
    graphs = segment_graphs(db, model, fold.ensemble, recording)
    rows = prediction_rows(fold, model.target, recording, graphs, model.segment_windows)
    where = {"model": model.key, "digests": {recording.name: recording.digest}}
    db.write(lambda transaction: transaction.run("learn/write-predictions", **where, rows=rows))

    table = pd.DataFrame(rows).drop(columns=["t", "probabilities", *_WITHOUT_MEANING[model.target.kind]])
    if model.target.scale:
        table = table.astype({"rated": "Int64"})
    return table.assign(**model.labels())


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
