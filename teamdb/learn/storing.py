"""Storing a trained model: its folds, its out-of-fold predictions and its final ensemble's prefixes."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from teamdb.errors import TeamdbError
from teamdb.learn import stored_prefixes
from teamdb.learn.experiment import Experiment
from teamdb.learn.materialize import cut, tensors
from teamdb.learn.prediction_rows import error_bounds, prediction_rows
from teamdb.learn.stored_folds import StoredFold
from teamdb.learn.validation.cross_validation import Trained
from teamdb.learn.validation.task import Task
from teamdb.store.reading.timelines import Timeline

if TYPE_CHECKING:
    from teamdb.store.database import Database, Transaction


def store_model(db: Database, experiment: Experiment, task: Task, trained: Trained, figures: dict[str, Any]) -> None:
    """All in one transaction, in place of any model of that target and name. `figures` go on the model's node."""
    study = experiment.study
    final = trained.ensembles[-1]
    key = [study.name, task.target.name, final.learner.recipe.model]
    segment_windows = task.target.segment_windows(study.segment_windows)
    lines = experiment.lines_of(task)

    folds = _folds(task, trained)
    fold_nodes = [stored.to_node(fold) for stored, fold in zip(folds, trained.folds, strict=True)]
    predictions = _predictions(task, trained, folds, lines, segment_windows)
    prefixes = stored_prefixes.repository(key, len(folds) - 1, final, task.graphs, study.window_s)
    digests = {line.recording.name: line.recording.digest for line in lines}
    in_every_recording = set.intersection(*(set(line.recording.features) for line in lines))
    properties = {
        **asdict(final.learner.recipe),
        **figures,
        "study": study.name,
        "name": final.learner.recipe.model,
        "teams": experiment.teams,
        "members": experiment.members,
        "target_definition": json.dumps(asdict(task.target)),
        "segment_windows": segment_windows,
        "features": sorted({feature.group for feature in final.encoder.features}),
        "needs": sorted({feature.name for feature in in_every_recording} - {"leader"}),
    }

    def write(transaction: Transaction) -> None:
        transaction.run("learn/claim-study", study=study.name)
        transaction.run("load/delete-model", model=key)
        linked = transaction.run(
            "learn/write-model", model=key, properties=properties, folds=fold_nodes, digests=digests
        )
        if not linked or linked[0]["recordings"] < len(digests):
            raise TeamdbError("A recording was removed while the model trained, so it was not stored. Train again.")
        transaction.run("learn/write-predictions", model=key, digests=digests, rows=predictions)
        transaction.run("learn/write-prefixes", **prefixes)

    db.write(write)


def _folds(task: Task, trained: Trained) -> list[StoredFold]:
    """A fold's intervals come from the errors on the teams that it did not hold out."""
    folds = []
    for index, (fold, ensemble) in enumerate(zip(trained.folds, trained.ensembles, strict=True)):
        others = task.segments_outside(fold.held_out)
        segments = [task.graphs.segments[position] for position in others]
        folds.append(
            StoredFold(index, ensemble, error_bounds(task.target, segments, trained.scores[:, others].numpy()))
        )
    return folds


def _predictions(
    task: Task, trained: Trained, folds: list[StoredFold], lines: list[Timeline], segment_windows: int
) -> list[dict[str, Any]]:
    """For all of each recording, and not only its scored segments, from the fold that held its team out."""
    fold_of_team = {team: stored for stored, fold in zip(folds, trained.folds, strict=True) for team in fold.held_out}
    team_of = dict(zip(task.recordings, task.teams, strict=True))
    rows = []
    for line in lines:
        graphs = tensors([line], cut([line], task.target, segment_windows))
        fold = fold_of_team[team_of[line.recording.name]]
        rows += prediction_rows(fold, task.target, line.recording, graphs, segment_windows)
    return rows
