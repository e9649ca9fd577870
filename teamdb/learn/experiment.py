"""What `train` and `compare` are asked to do, checked and read from the graph."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch

from teamdb.errors import TeamdbError
from teamdb.evidence.controls import controls_for
from teamdb.learn.engine.devices import choose_device
from teamdb.learn.materialize import chosen_features, cut, tensors
from teamdb.learn.models import Recipe, model_name
from teamdb.learn.validation import cross_validation
from teamdb.learn.validation.cross_validation import MIN_TEAMS, Task, Trained
from teamdb.learn.validation.skill import SkillTest, verdicts
from teamdb.names import listed
from teamdb.store.reading.catalog import Study, find_study
from teamdb.store.reading.teams import teams_of
from teamdb.store.reading.timelines import Recording, Timeline, recordings, timelines
from teamdb.store.reading.voice_rates import refuse_mixed_voice
from teamdb.targets import Target

if TYPE_CHECKING:
    from teamdb.store.database import Database

log = logging.getLogger(__name__)

# A model's name, or a function from the numbers of inputs and outputs to a PyG module.
ModelChoice = str | Callable[[int, int], torch.nn.Module]


@dataclass(frozen=True)
class Setup:
    study: Study
    lines: list[Timeline]
    tasks: list[Task]
    recipes: list[Recipe]
    seeds: int
    folds: int | None
    teams: str
    members: str
    device: torch.device

    def cross_validate(self, tasks: Sequence[Task], recipe: Recipe, **options: Any) -> list[Trained]:
        return cross_validation.cross_validate(tasks, recipe, range(self.seeds), self.device, self.folds, **options)

    def used(self, task: Task) -> list[Timeline]:
        names = {segment.recording for segment in task.graphs.segments}
        return [line for line in self.lines if line.recording.name in names]

    def rows(self, results: Sequence[tuple[Task, Recipe, dict[str, float], SkillTest]]) -> list[dict[str, Any]]:
        """A row for each result, with the skill verdict corrected over all of them."""
        judged = verdicts([test for *_, test in results])
        return [
            {
                "target": task.target.name,
                "model": recipe.model,
                **figures,
                **verdict._asdict(),
                "folds": len(cross_validation.plan(task.teams, self.folds)) - 1,
                "seeds": self.seeds,
                "segments": len(task.graphs),
            }
            for (task, recipe, figures, _), verdict in zip(results, judged, strict=True)
        ]


def set_up(
    db: Database,
    target: str | Sequence[str] | None,
    model: ModelChoice | Sequence[ModelChoice],
    *,
    study: str | None = None,
    seeds: int = 10,
    folds: int | None = None,
    features: str | Sequence[str] | None = None,
    members: str = "all",
    teams: str = "team",
    device: str = "auto",
    **recipe: Any,
) -> Setup:
    """`members` is all, leader or rest. Further keywords, such as `epochs`, `hidden` and `layers`, are `Recipe`'s."""
    given = {name: value for name, value in recipe.items() if value is not None}
    choices = [model] if isinstance(model, str) or callable(model) else list(model)
    names = dict.fromkeys(map(model_name, listed([choice for choice in choices if isinstance(choice, str)])))
    recipes = [Recipe(name, **given) for name in names]
    recipes += [Recipe(getattr(own, "__name__", "module"), module=own, **given) for own in choices if callable(own)]
    if len({own.model for own in recipes}) < len(recipes):
        raise TeamdbError("Two of the models have one name. Give each module's class or function its own.")
    if seeds < 1:
        raise TeamdbError("seeds must be at least 1.")
    chosen_device = choose_device(device)
    found = find_study(db, study, target=target)
    targets, rated = rated_recordings(db, found, listed(target), members)
    team = teams_of(rated, teams)
    lines = timelines(db, found.name, rated, chosen_features(rated, listed(features, lower=True)))
    tasks = [_task(lines, known, found, team, folds) for known in targets]
    return Setup(found, lines, tasks, recipes, seeds, folds, teams, members, chosen_device)


def rated_recordings(
    db: Database, study: Study, names: list[str], members: str = "all"
) -> tuple[list[Target], list[Recording]]:
    """The named targets, or all that are rated, and the recordings that have a rating for any of them."""
    refuse_mixed_voice(db, study)
    everything = recordings(db, study.name, members=members)
    targets = [study.target(name).fitted([recording.duration_s for recording in everything]) for name in names] or [
        known for known in study.targets.values() if any(recording.rated(known) for recording in everything)
    ]
    rated = [recording for recording in everything if any(recording.rated(known) for known in targets)]
    if not rated:
        raise TeamdbError(
            f"The study {study.name} has no ratings to learn from. Add a ratings.csv, or use --target duration."
        )
    if lacking := sum(not recording.members for recording in rated):
        if lacking == len(rated):
            raise TeamdbError("No recording has a leader and others. Mark leaders in the leader column of members.csv.")
        log.warning("%d of %d recordings have no leader, or nobody else, and are left out.", lacking, len(rated))
    return targets, [recording for recording in rated if recording.members]


def _task(lines: list[Timeline], target: Target, study: Study, team: dict[str, str], folds: int | None) -> Task:
    windows = target.segment_windows(study.segment_windows)
    scored = [segment for segment in cut(lines, target, windows) if segment.scored]
    teams = [team[segment.recording] for segment in scored]
    cross_validation.plan(teams, folds)
    holders = defaultdict(set)
    for segment in scored:
        holders[segment.outcome].add(team[segment.recording])
    if len(holders) < 2:
        raise TeamdbError(f"Every segment has the same {target.name}, so there is nothing to learn.")
    if target.cuts_s:
        log.info("duration is fast under %.1f minutes, and slow over %.1f.", *(cut_s / 60 for cut_s in target.cuts_s))
    for level in (level for level in target.levels if 0 < len(holders[level]) < MIN_TEAMS):
        log.warning(
            "Only %s %s %s. A fold that holds one team out and validates on another may have no example of it, "
            "which lowers macro-F1.",
            *("1 team has" if len(holders[level]) == 1 else f"{len(holders[level])} teams have", target.name, level),
        )
    by_name = {line.recording.name: line.recording for line in lines}
    controls = controls_for(target, [by_name[segment.recording] for segment in scored])
    return Task(target, tensors(lines, scored, windows), teams, controls)
