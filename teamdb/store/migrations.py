"""The values that the statements in cypher/schema/migrations need, where Cypher cannot work them out."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from teamdb.store.reading.catalog import Study, stored_studies
from teamdb.store.reading.models import fingerprint, stored_models
from teamdb.store.reading.timelines import MisfitError, Recording
from teamdb.targets import Target

if TYPE_CHECKING:
    from teamdb.store.database import Database

_MEMBER_FIELDS = ("leader", "name", "person", "role", "thresholds")
_RATING = "Rating(value={0.value!r}, start_s={0.start_s!r}, end_s={0.end_s!r}, whole={0.whole!r})"


def parameters(db: Database, earlier: int) -> dict[str, Any]:
    """Those of the step from the format `earlier`."""
    return {"models": _valid_models(db)} if earlier == 1 else {}


def _valid_models(db: Database) -> list[dict[str, Any]]:
    """A model whose data has changed is left with a fingerprint that nothing matches, and so stays stale."""
    valid = []
    for study in stored_studies(db):
        for model in stored_models(db, study):
            learned = model.learned_from(db)
            if model.node["stale"]:
                continue
            if model.node.get("fingerprint") != _format_1_fingerprint(db, study, model.target, learned):
                continue
            with suppress(MisfitError):
                valid.append({"key": model.key, "fingerprint": fingerprint(db, study, model.target, learned)})
    return valid


def _format_1_fingerprint(db: Database, study: Study, target: Target, learned: Sequence[Recording]) -> str:
    """This hashes the very text that format 1 did, so it spells that out and relies on no class's own repr."""
    features = {feature for recording in learned for feature in recording.features}
    feature_names = {
        kind: sorted({feature.name for feature in features if feature.kind == kind})
        for kind in ("number", "vector", "category")
    }
    recording_names = [recording.name for recording in learned]
    sums = db.read("schema/format-1-sums", study=study.name, recordings=recording_names, **feature_names)
    described = []
    for recording in sorted(learned, key=lambda recording: recording.name):
        members = [[(field, member[field]) for field in _MEMBER_FIELDS] for member in recording.members]
        ratings = [_RATING.format(rating) for rating in recording.rated(target)]
        described.append((recording.name, recording.team, sorted(map(repr, members)), sorted(ratings)))
    return hashlib.sha256(repr((sums, described)).encode()).hexdigest()
