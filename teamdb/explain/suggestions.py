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
    """Suggest changes for each segment that falls short of the wanted outcome, as rated or else as predicted.

    The suggestions replace those stored for this model, method and recording.

    Args:
        db: The connection.
        recording: The recording's name.
        target: What to improve. It may be left out where only one target has a model.
        toward: The wanted outcome. Default: a scale's best two ratings, or a number's best quarter. Classes need it.
        method: "verified", "example", "topology", "behavior" or "cody".
        role: Advise only these roles.
        model: Which of the target's models to use. Default: the latest.
        study: The study, where the other arguments leave that open.
    Returns:
        A row for each edit. `before` and `after` are the expected rating without and with the change (for classes,
        the wanted one's probability), from models that never saw this team. They are the model's prediction, not a
        proven effect.
    """
    method = method_name(method)
    return explain_with(db, model_to_use(db, target, model, study, recording), recording, toward, method, role)


def explain_with(
    db: Database,
    model: Model,
    recording_name: str,
    toward: Toward = None,
    method: str = "verified",
    role: str | Sequence[str] | None = None,
) -> pd.DataFrame:
    recording = model.recording(db, recording_name)
    roles = _roles(recording, listed(role))
    explainer = Explainer(db, model, fold_that_scores(db, model, recording), listed(toward))
    prefix_lengths = None if method in FROM_EXAMPLES else ()
    searches = explainer.searches(explainer.falling_short(recording), roles, prefix_lengths)
    results = [(search, METHODS[method](search)) for search in searches]
    rows = explainer.rows(results, method)
    where = {"model": model.key, "recording": recording.name, "digest": recording.digest, "method": method}
    db.write(lambda transaction: transaction.run("learn/write-suggestions", **where, rows=rows))

    without_any = sum(not suggestions for _, suggestions in results)
    if not searches:
        log.info("There is nothing to suggest: no segment falls short of %s %s.", model.target.name, explainer.goal)
    elif without_any:
        log.info("In %d of %d segments that fall short, no change was found that helps.", without_any, len(searches))
    return table(rows, model)


def table(rows: list[dict[str, Any]], model: Model) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=_COLUMNS).assign(**model.labels())


def _roles(recording: Recording, typed: list[str]) -> list[str]:
    roles = {squashed(member["role"]): member["role"] for member in recording.members if member["role"]}
    for name in typed:
        if squashed(name) not in roles:
            raise TeamdbError(f"Nobody in {recording.name} has the role {name}. {nearest(name, roles.values())}")
    return [roles[squashed(name)] for name in typed]
