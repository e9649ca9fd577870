"""Finding a stored model. Its weights are read by `teamdb.learn.stored_folds`, so this module needs no PyTorch."""

from __future__ import annotations

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from teamdb.errors import TeamdbError, nearest
from teamdb.names import folded
from teamdb.store.reading.catalog import Study, find_study
from teamdb.store.reading.teams import team_of
from teamdb.store.reading.timelines import MisfitError, Recording, recordings, timelines
from teamdb.store.reading.voice_rates import refuse_mixed_voice
from teamdb.targets import Target

if TYPE_CHECKING:
    from teamdb.store.database import Database

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    """A Model node. `folds` gives the teams that each fold held out, and ends with the final one, which has none."""

    study: Study
    target: Target
    name: str
    stale: bool
    folds: list[list[str]]
    node: dict[str, Any]

    @classmethod
    def from_node(cls, study: Study, node: dict[str, Any], held_out: list[list[str]]) -> Self:
        as_trained = Target.from_json(json.loads(node["target_definition"]))
        current = study.target(node["target"])
        stale = node["stale"] or _definition(as_trained) != _definition(current)
        # Which end is better changes nothing that was learned.
        target = replace(as_trained, better=current.better)
        return cls(study, target, node["name"], stale, held_out, node)

    @property
    def key(self) -> list[str]:
        return [self.study.name, self.target.name, self.name]

    @property
    def skill(self) -> bool:
        return self.node["skill"]

    @property
    def segment_windows(self) -> int:
        return self.node["segment_windows"]

    def recordings(self, db: Database, names: Sequence[str]) -> list[Recording]:
        """These recordings, with the members whose data the model reads."""
        return recordings(db, self.study.name, names, self.node["members"])

    def recording(self, db: Database, name: str) -> Recording:
        """As `recordings`, for one that is to be scored."""
        (recording,) = self.recordings(db, [name])
        if not recording.members:
            raise TeamdbError(
                f"The model reads only the {self.node['members']}, and {name} has no leader or no others."
            )
        return recording

    def learned_from(self, db: Database) -> list[Recording]:
        return self.recordings(db, [row["recording"] for row in db.read("learn/examples", model=self.key)])

    def is_stale(self, db: Database) -> bool:
        """Whether what it learned from has changed, by a load or in Cypher."""
        if self.stale:
            return True
        try:
            return self.node.get("fingerprint") != fingerprint(db, self.study, self.target, self.learned_from(db))
        except MisfitError:
            return True

    def fold_for(self, recording: Recording) -> int:
        """The fold whose models never saw this recording's team."""
        team = team_of(recording, self.node["teams"])
        # The exact name counts before one that differs in case or spacing.
        for spelling in (str, folded):
            for index, held_out in enumerate(self.folds):
                if spelling(team) in map(spelling, held_out):
                    return index
        return len(self.folds) - 1

    def labels(self) -> dict[str, Any]:
        """The columns that say, in each row of a result, where it came from and how far to trust it."""
        return {"target": self.target.name, "model": self.name, "skill": self.skill, "simulated": self.study.simulated}


def _definition(target: Target) -> tuple:
    return target.kind, target.scale, target.built_in


def fingerprint(db: Database, study: Study, target: Target, learned: Sequence[Recording]) -> str:
    """Stands for all that a model reads of these recordings: every bit of their states, edges, members and ratings."""
    features = sorted({feature for recording in learned for feature in recording.features})
    digest = hashlib.sha256()
    for timeline in timelines(db, study.name, sorted(learned, key=lambda recording: recording.name), features):
        digest.update(_described(timeline.recording, target).encode())
        for marks in (timeline.present, timeline.broadcast, timeline.identity):
            digest.update(marks.tobytes())
        for feature in features:
            values = timeline.values[feature].ravel().tolist()
            if feature.kind == "vector":
                values = [hashlib.sha256(value).hexdigest() if isinstance(value, bytes) else value for value in values]
            digest.update(repr(values).encode())
    return digest.hexdigest()


def _described(recording: Recording, target: Target) -> str:
    members = [sorted(member.items()) for member in recording.members]
    ratings = [repr((rating.value, rating.start_s, rating.end_s, rating.whole)) for rating in recording.rated(target)]
    features = [(feature.group, feature.name, feature.kind, feature.source) for feature in recording.features]
    extent = (recording.duration_s, recording.windows, recording.window_s)
    return repr((recording.name, recording.team, extent, features, members, sorted(ratings)))


def stored_models(db: Database, study: Study) -> list[Model]:
    """The study's models, the latest first."""
    return [Model.from_node(study, row["model"], row["held_out"]) for row in db.read("learn/models", study=study.name)]


def find_model(db: Database, study: Study, target: str | None, name: str | None) -> Model:
    """The named model of a target, or its latest. The target may be left out where only one has been trained."""
    models = stored_models(db, study)
    trained = sorted({model.target.name for model in models})
    if target is None and len(trained) > 1:
        raise TeamdbError(f"Several targets have a model: {', '.join(trained)}. Choose with --target.")
    if target is not None:
        target = study.target(target).name
        models = [model for model in models if model.target.name == target]
    if not models:
        raise TeamdbError(f"{target or study.name} has no model yet. Run: teamdb train --target {target or 'TARGET'}")
    named = [model for model in models if name is None or model.name == name.lower()]
    if not named:
        model_names = [model.name for model in models]
        raise TeamdbError(f"No model {name} has been trained for it. {nearest(name or '', model_names)}")
    latest = named[0]
    if latest.is_stale(db):
        raise TeamdbError(
            f"The data that {latest.name} learned {latest.target.name} from has changed since. "
            f"Run: teamdb train --target {latest.target.name}"
        )
    return latest


def model_to_use(
    db: Database, target: str | None, model: str | None, study: str | None, recording: str | None = None
) -> Model:
    """What `predict`, `explain` and `watch` work with. The user is told if it has shown no skill."""
    chosen = find_model(db, find_study(db, study, recording=recording, target=target), target, model)
    refuse_mixed_voice(db, chosen.study)
    if not chosen.skill:
        log.warning("%s showed no skill for %s, so do not act on these rows.", chosen.name, chosen.target.name)
    return chosen
