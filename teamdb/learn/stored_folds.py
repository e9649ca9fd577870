"""A fold's ensemble in the database, as safetensors bytes and JSON."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import safetensors.torch

from teamdb.errors import TeamdbError, some
from teamdb.learn.data.encoder import Encoder
from teamdb.learn.validation.ensemble import Ensemble
from teamdb.learn.validation.task import Fold
from teamdb.store.reading.models import Model
from teamdb.store.reading.timelines import Recording
from teamdb.targets import Outcome

if TYPE_CHECKING:
    from teamdb.store.database import Database


@dataclass(frozen=True)
class StoredFold:
    """`errors` are the bounds of `error_bounds`. `outcomes` are those of its prefixes, once they are stored."""

    index: int
    ensemble: Ensemble
    errors: dict[str, list[float]]
    outcomes: list[Outcome] | None = None

    def to_node(self, fold: Fold) -> dict[str, Any]:
        settings, tensors = self.ensemble.state()
        return {
            "index": self.index,
            "held_out": list(fold.held_out),
            "validating": list(fold.validating),
            "settings": settings,
            "weights": safetensors.torch.save({name: tensor.contiguous() for name, tensor in tensors.items()}),
            "errors": json.dumps(self.errors),
        }


def read_fold(db: Database, model: Model, index: int) -> StoredFold:
    (row,) = db.read("learn/fold", model=model.key, fold=index)
    ensemble = Ensemble.from_state(row["settings"], safetensors.torch.load(bytes(row["weights"])))
    return StoredFold(index, ensemble, json.loads(row["errors"]), row["outcomes"])


def fold_that_scores(db: Database, model: Model, recording: Recording) -> StoredFold:
    """The fold that never saw the recording's team. A recording that is unlike all that it learned from is refused."""
    fold = read_fold(db, model, model.fold_for(recording))
    _refuse_missing_features(fold.ensemble.encoder, model, recording)
    _refuse_new_roles(fold.ensemble.encoder, recording)
    return fold


def _refuse_missing_features(encoder: Encoder, model: Model, recording: Recording) -> None:
    needed = [feature for feature in encoder.features if feature.name in model.node["needs"]]
    lacking = [feature for feature in needed if feature not in recording.features]
    if lacking:
        groups = " and ".join(sorted({feature.group for feature in lacking}))
        names = some([feature.source or feature.name for feature in lacking], 5)
        raise TeamdbError(
            f"The model learned from {groups} features ({names}), which {recording.name} lacks.\n"
            "Load them for it, or train a model without them by naming the other groups with --features."
        )


def _refuse_new_roles(encoder: Encoder, recording: Recording) -> None:
    learned_roles = {str(column.part) for column in encoder.columns if column.feature.name == "role"}
    roles = {member["role"] for member in recording.members if member["role"]}
    new_roles = roles - learned_roles
    if learned_roles and len(new_roles) > len(roles) / 2:
        raise TeamdbError(
            f"The model has not seen most of the roles in {recording.name}: {', '.join(sorted(new_roles))}.\n"
            f"It knows {', '.join(sorted(learned_roles))}. Use those names, or train without the role group."
        )
