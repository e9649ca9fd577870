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
    stored = [found for found in stored_models(db, study) if model is None or found.name == model.lower()]
    if model and not stored:
        find_model(db, study, next(iter(targets or study.targets), None), model)
    latest = {found.target.name: found for found in reversed(stored)}
    names = [study.target(name).name for name in targets] or list(dict.fromkeys([*study.targets, *latest]))
    return [_finding(db, latest[name], recording, toward) for name in names if name in latest]


def _finding(db: Database, model: Model, recording: str, toward: list[str]) -> Finding:
    if model.is_stale(db):
        return Finding(model, "The recordings that it learned from have changed since it was trained.")
    if not model.skill:
        reason = model.node.get("reason", "does no better than guessing")
        return Finding(model, f"It showed no skill: on teams that it has not seen, it {reason}.")
    where = {"model": model.key, "recording": recording}
    predictions = db.read("learn/predictions", **where)
    if not predictions:
        from teamdb.learn.prediction import predict_with

        try:
            predict_with(db, model, recording)
        except DatabaseError:
            raise
        except TeamdbError as refusal:
            return Finding(model, str(refusal).split("\n")[0])
        predictions = db.read("learn/predictions", **where)
    finding = Finding(model, predictions=[row["prediction"] for row in predictions])

    suggestions = db.read("learn/suggestions", **where)
    if model.target.classes and not model.target.built_in and not toward and not suggestions:
        finding.unsuggested = "No class was named as the wanted one, so there is nothing to suggest."
        return finding
    if toward or not suggestions:
        from teamdb.explain.suggestions import explain_with

        explain_with(db, model, recording, toward)
        suggestions = db.read("learn/suggestions", **where)
    # A team's time is short, so it hears only of changes that gain at least half as much as the best.
    rows = [row["suggestion"] for row in suggestions]
    best = max(map(gain, rows), default=0)
    finding.suggestions = [row for row in rows if gain(row) >= best / 2]
    if not finding.suggestions:
        finding.unsuggested = "No change was found that the model expects to help."
    return finding
