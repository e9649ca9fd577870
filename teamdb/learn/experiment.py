"""What `train` and `compare` are asked to do, checked and read from the graph."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import torch

from teamdb.errors import TeamdbError
from teamdb.evidence.controls import controls_for
from teamdb.learn.data.recipe import Recipe
from teamdb.learn.engine.devices import choose_device
from teamdb.learn.materialize import chosen_features, cut, tensors
from teamdb.learn.models import learner_for, model_name
from teamdb.learn.models.learner import Learner
from teamdb.learn.models.pyg_module import ModuleMaker, PyGModule
from teamdb.learn.validation.cross_validation import Trained, cross_validate
from teamdb.learn.validation.skill import SkillTest, verdicts
from teamdb.learn.validation.task import MIN_TEAMS, Task, plan_folds
from teamdb.names import listed
from teamdb.segments import Segment
from teamdb.store.reading.catalog import Study, find_study
from teamdb.store.reading.teams import teams_of
from teamdb.store.reading.timelines import Recording, Timeline, recordings, timelines
from teamdb.store.reading.voice_rates import refuse_mixed_voice
from teamdb.targets import Target

if TYPE_CHECKING:
    from teamdb.store.database import Database

log = logging.getLogger(__name__)

SEEDS = 10

# A model's name, or a function from the numbers of inputs and outputs to a PyG module.
ModelChoice = str | ModuleMaker


class Result(NamedTuple):
    """How one model did on one target."""

    task: Task
    learner: Learner
    figures: dict[str, float]
    test: SkillTest


@dataclass(frozen=True)
class Experiment:
    study: Study
    lines: list[Timeline]
    tasks: list[Task]
    seeds: int
    folds: int | None
    teams: str
    members: str
    device: torch.device

    def cross_validate(
        self, tasks: Sequence[Task], learner: Learner, *, final: bool = True, label: str | None = None
    ) -> list[Trained]:
        return cross_validate(tasks, learner, range(self.seeds), self.device, self.folds, final=final, label=label)

    def lines_of(self, task: Task) -> list[Timeline]:
        names = set(task.recordings)
        return [line for line in self.lines if line.recording.name in names]

    def rows(self, results: Sequence[Result]) -> list[dict[str, Any]]:
        """A row for each result, with the skill verdict corrected over all of them."""
        judged = verdicts([result.test for result in results])
        return [
            {
                "target": result.task.target.name,
                "model": result.learner.recipe.model,
                **result.figures,
                **verdict._asdict(),
                "folds": len(plan_folds(result.task.teams, self.folds)),
                "seeds": self.seeds,
                "segments": len(result.task.graphs),
            }
            for result, verdict in zip(results, judged, strict=True)
        ]


def learners_for(models: ModelChoice | Sequence[ModelChoice], settings: Recipe) -> list[Learner]:
    """One for each of the models, all with the same settings."""
    choices = [models] if isinstance(models, str) or callable(models) else list(models)
    names = dict.fromkeys(map(model_name, listed([choice for choice in choices if isinstance(choice, str)])))
    learners = [learner_for(replace(settings, model=name)) for name in names]
    for make in [choice for choice in choices if not isinstance(choice, str)]:
        learners.append(PyGModule(replace(settings, model=getattr(make, "__name__", "module")), make))
    if len({learner.recipe.model for learner in learners}) < len(learners):
        raise TeamdbError("Two of the models have one name. Give each module's class or function its own.")
    return learners


def set_up(
    db: Database,
    target: str | Sequence[str] | None,
    *,
    study: str | None = None,
    seeds: int = SEEDS,
    folds: int | None = None,
    features: str | Sequence[str] | None = None,
    members: str = "all",
    teams: str = "team",
    device: str = "auto",
) -> Experiment:
    """The arguments are those of `train`."""
    if seeds < 1:
        raise TeamdbError("seeds must be at least 1.")
    chosen_device = choose_device(device)
    stored_study = find_study(db, study, target=target)
    targets, rated = rated_recordings(db, stored_study, listed(target), members)
    team_of = teams_of(rated, teams)
    lines = timelines(db, stored_study.name, rated, chosen_features(rated, listed(features, lower=True)))
    tasks = [_task(lines, rated_target, stored_study, team_of, folds) for rated_target in targets]
    return Experiment(stored_study, lines, tasks, seeds, folds, teams, members, chosen_device)


def rated_recordings(
    db: Database, study: Study, names: list[str], members: str = "all"
) -> tuple[list[Target], list[Recording]]:
    """The named targets, or all that are rated, and the recordings that have a rating for any of them."""
    refuse_mixed_voice(db, study)
    everything = recordings(db, study.name, members=members)
    if names:
        durations_s = [recording.duration_s for recording in everything]
        targets = [study.target(name).fitted(durations_s) for name in names]
    else:
        targets = [target for target in study.targets.values() if any(other.rated(target) for other in everything)]
    rated = [recording for recording in everything if any(map(recording.rated, targets))]
    if not rated:
        raise TeamdbError(
            f"The study {study.name} has no ratings to learn from. Add a ratings.csv, or use --target duration."
        )
    with_members = [recording for recording in rated if recording.members]
    if not with_members:
        raise TeamdbError("No recording has a leader and others. Mark leaders in the leader column of members.csv.")
    if len(with_members) < len(rated):
        left_out = len(rated) - len(with_members)
        log.warning("%d of %d recordings have no leader, or nobody else, and are left out.", left_out, len(rated))
    return targets, with_members


def _task(lines: list[Timeline], target: Target, study: Study, team_of: dict[str, str], folds: int | None) -> Task:
    windows = target.segment_windows(study.segment_windows)
    scored = [segment for segment in cut(lines, target, windows) if segment.scored]
    teams = [team_of[segment.recording] for segment in scored]
    # Too few teams are refused here, before any training.
    plan_folds(teams, folds)
    _check_outcomes(target, scored, teams)
    by_name = {line.recording.name: line.recording for line in lines}
    controls = controls_for(target, [by_name[segment.recording] for segment in scored])
    return Task(target, tensors(lines, scored, windows), teams, controls)


def _check_outcomes(target: Target, scored: list[Segment], teams: list[str]) -> None:
    teams_with = defaultdict(set)
    for segment, team in zip(scored, teams, strict=True):
        teams_with[segment.outcome].add(team)
    if len(teams_with) < 2:
        raise TeamdbError(f"Every segment has the same {target.name}, so there is nothing to learn.")
    if target.cuts_s:
        log.info("duration is fast under %.1f minutes, and slow over %.1f.", *(cut_s / 60 for cut_s in target.cuts_s))
    for level in target.levels:
        count = len(teams_with[level])
        if 0 < count < MIN_TEAMS:
            log.warning(
                "Only %s %s %s. A fold that holds one team out and validates on another may have no example of it, "
                "which lowers macro-F1.",
                "1 team has" if count == 1 else f"{count} teams have",
                target.name,
                level,
            )
