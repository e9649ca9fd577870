"""What the models have to say about a recording, as far as it can be trusted."""

from dataclasses import dataclass, field
from typing import Any

from teamdb.errors import DatabaseError, TeamdbError
from teamdb.store.database import Database
from teamdb.store.reading.catalog import Study
from teamdb.store.reading.models import Model, find_model, stored_models


@dataclass
class Finding:
    """`withheld` says why there are no predictions, and `unsuggested` why there are no suggestions."""

    model: Model
    withheld: str | None = None
    unsuggested: str | None = None
    predictions: list[dict[str, Any]] = field(default_factory=list)
    suggestions: list[dict[str, Any]] = field(default_factory=list)


def gain(suggestion: dict[str, Any]) -> float:
    return abs(suggestion["after"] - suggestion["before"])


def findings(
    db: Database, study: Study, recording: str, targets: list[str], toward: list[str], model: str | None
) -> list[Finding]:
    """One for each named target, or else for each target that has a model."""
    newest_first = [stored for stored in stored_models(db, study) if model is None or stored.name == model.lower()]
    if model and not newest_first:
        # This raises the error that names the models that there are.
        find_model(db, study, next(iter(targets or study.targets), None), model)
    latest = {stored.target.name: stored for stored in reversed(newest_first)}
    names = [study.target(name).name for name in targets] or list(dict.fromkeys([*study.targets, *latest]))
    return [_finding(db, latest[name], recording, toward) for name in names if name in latest]


def _finding(db: Database, model: Model, recording: str, toward: list[str]) -> Finding:
    if model.is_stale(db):
        return Finding(model, withheld="The recordings that it learned from have changed since it was trained.")
    if not model.skill:
        reason = model.node.get("reason", "does no better than guessing")
        return Finding(model, withheld=f"It showed no skill: on teams that it has not seen, it {reason}.")
    try:
        predictions = _predictions(db, model, recording)
    except DatabaseError:
        raise
    except TeamdbError as refusal:
        return Finding(model, withheld=str(refusal).split("\n")[0])

    suggestions = _stored_suggestions(db, model, recording)
    needs_wanted_class = model.target.classes and not model.target.built_in
    if needs_wanted_class and not toward and not suggestions:
        unsuggested = "No class was named as the wanted one, so there is nothing to suggest."
        return Finding(model, predictions=predictions, unsuggested=unsuggested)
    if toward or not suggestions:
        from teamdb.explain.suggestions import explain_with

        explain_with(db, model, recording, toward)
        suggestions = _stored_suggestions(db, model, recording)
    if not suggestions:
        unsuggested = "No change was found that the model expects to help."
        return Finding(model, predictions=predictions, unsuggested=unsuggested)
    # A team's time is short, so it hears only of changes that gain at least half as much as the best.
    least_gain = max(map(gain, suggestions)) / 2
    return Finding(model, predictions=predictions, suggestions=[row for row in suggestions if gain(row) >= least_gain])


def _predictions(db: Database, model: Model, recording: str) -> list[dict[str, Any]]:
    """The stored ones. PyTorch is slow to import, so that waits until there are none."""
    rows = db.read("learn/predictions", model=model.key, recording=recording)
    if not rows:
        from teamdb.learn.prediction import predict_with

        predict_with(db, model, recording)
        rows = db.read("learn/predictions", model=model.key, recording=recording)
    return [row["prediction"] for row in rows]


def _stored_suggestions(db: Database, model: Model, recording: str) -> list[dict[str, Any]]:
    return [row["suggestion"] for row in db.read("learn/suggestions", model=model.key, recording=recording)]
