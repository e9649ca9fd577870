"""Suggestions for a recording, from a stored model."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from teamdb.errors import TeamdbError, nearest
from teamdb.explain.explainer import FROM_EXAMPLES, METHODS, Explainer, method_name
from teamdb.learn.stored_folds import fold_that_scores
from teamdb.names import listed, squashed
from teamdb.store.reading.models import Model, model_to_use
from teamdb.store.reading.timelines import Recording

if TYPE_CHECKING:
    from teamdb.store.database import Database

log = logging.getLogger(__name__)

Toward = str | float | Sequence[str | float] | None

_COLUMNS = [
    *("recording", "segment_start_s", "rank", "t", "start_s", "member", "role", "change", "habit", "moments"),
    *("behavior_from", "behavior_to", "before", "after", "helps", "reaches", "toward"),
    *("evidence_recording", "evidence_start_s", "evidence_outcome", "method"),
]


def explain(
    db: Database,
    recording: str,
    target: str | None = None,
    *,
    toward: Toward = None,
    method: str = "verified",
    role: str | Sequence[str] | None = None,
    model: str | None = None,
    study: str | None = None,
) -> pd.DataFrame:
    """Suggestions for each segment that falls short of the wanted outcome, as rated or else as predicted.

    `before` and `after` are the expected rating without and with the change (for classes, the wanted one's
    probability), from models that never saw this team. They are the model's prediction, not a proven effect. The rows
    replace those stored for this model, method and recording.
    """
    method = method_name(method)
    return explain_with(db, model_to_use(db, target, model, study, recording), recording, toward, method, role)


def explain_with(
    db: Database,
    stored: Model,
    recording: str,
    toward: Toward = None,
    method: str = "verified",
    role: str | Sequence[str] | None = None,
) -> pd.DataFrame:
    found = stored.recording(db, recording)
    roles = _roles(found, listed(role))
    explainer = Explainer(db, stored, fold_that_scores(db, stored, found), listed(toward))
    searches = explainer.searches(explainer.falling_short(found), roles, None if method in FROM_EXAMPLES else ())
    rows = explainer.rows([(search, METHODS[method](search)) for search in searches], method)
    where = {"model": stored.key, "recording": recording, "digest": found.digest, "method": method}
    db.write(lambda transaction: transaction.run("learn/write-suggestions", **where, rows=rows))
    if not searches:
        log.info("There is nothing to suggest: no segment falls short of %s %s.", stored.target.name, explainer.goal)
    elif bare := len(searches) - len({row["segment_start_s"] for row in rows}):
        log.info("In %d of %d segments that fall short, no change was found that helps.", bare, len(searches))
    return table(rows, stored)


def table(rows: list[dict[str, Any]], model: Model) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=_COLUMNS).assign(**model.labels())


def _roles(recording: Recording, given: list[str]) -> list[str]:
    known = {squashed(member["role"]): member["role"] for member in recording.members if member["role"]}
    for name in given:
        if squashed(name) not in known:
            raise TeamdbError(f"Nobody in {recording.name} has the role {name}. {nearest(name, known.values())}")
    return [known[squashed(name)] for name in given]
