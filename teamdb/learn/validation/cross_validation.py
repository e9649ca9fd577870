"""The papers' protocol: leave one team out, another team validates, and a final ensemble learns from all teams."""

import statistics
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from teamdb.errors import TeamdbError
from teamdb.learn.data.encoder import Encoder
from teamdb.learn.data.graphs import Graphs
from teamdb.learn.data.objective import Objective
from teamdb.learn.engine import scheduler
from teamdb.learn.engine.devices import one_thread
from teamdb.learn.models import Recipe, Shape
from teamdb.learn.networks.stacked_loop import Examples, Job
from teamdb.learn.validation.ensemble import Ensemble
from teamdb.system.progress import Progress
from teamdb.targets import Target

MIN_TEAMS = 3
MAX_SINGLE_FOLDS = 40
GROUPED_FOLDS = 10


@dataclass(frozen=True)
class Fold:
    """The final fold holds nothing out."""

    held_out: tuple[str, ...] = ()
    validating: tuple[str, ...] = ()


@dataclass(frozen=True)
class Task:
    """A target's scored segments, the team of each, and each one's value of what a model must add to."""

    target: Target
    graphs: Graphs
    teams: Sequence[str]
    controls: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def rates_whole_recordings(self) -> bool:
        return all(segment.whole for segment in self.graphs.segments)

    def relabelled(self, donors: Sequence[int]) -> Self:
        """With each segment's outcome taken from the row that `donors` gives for it."""
        own = self.graphs.segments
        moved = tuple(replace(segment, outcome=own[donor].outcome) for segment, donor in zip(own, donors, strict=True))
        return replace(self, graphs=replace(self.graphs, segments=moved))

    def rows(self, teams: Sequence[str], *, inside: bool = True) -> list[int]:
        return [row for row, team in enumerate(self.teams) if (team in teams) == inside]


@dataclass(frozen=True)
class Trained:
    """`folds` and `ensembles` end with the final one. `scores` [seeds, segments, levels] are out of fold."""

    folds: list[Fold]
    ensembles: list[Ensemble]
    scores: Tensor


def plan(teams: Sequence[str], count: int | None = None) -> list[Fold]:
    """Folds that depend on nothing but the teams' names. The first team of the next fold validates."""
    names = sorted(set(teams))
    if len(names) < MIN_TEAMS:
        raise TeamdbError(
            f"Training needs rated recordings of at least {MIN_TEAMS} teams (one to learn from, one to validate "
            f"and one to test), and there {'is 1' if len(names) == 1 else f'are {len(names)}'}."
        )
    count = count or (len(names) if len(names) <= MAX_SINGLE_FOLDS else GROUPED_FOLDS)
    if not MIN_TEAMS <= count <= len(names):
        raise TeamdbError(f"With {len(names)} teams, the number of folds must be from {MIN_TEAMS} to {len(names)}.")
    return [*(Fold(tuple(names[at::count]), (names[(at + 1) % count],)) for at in range(count)), Fold()]


@one_thread()
def cross_validate(
    tasks: Sequence[Task],
    recipe: Recipe,
    seeds: Sequence[int],
    device: torch.device,
    folds: int | None = None,
    *,
    final: bool = True,
    label: str | None = None,
) -> list[Trained]:
    """Train every fold of every task. Without `final` there is no final ensemble, and none is kept."""
    plans = [plan(task.teams, folds)[: None if final else -1] for task in tasks]
    progress = Progress(label or f"Training {recipe.model}", sum(map(len, plans)) * len(seeds) * recipe.epochs)
    prepared = (prepare(task, fold) for task, own in zip(tasks, plans, strict=True) for fold in own)
    passes = sum(task.graphs.present.numel() * len(own) for task, own in zip(tasks, plans, strict=True))
    # A stored model's folds are trained apart, so that no rounding ties one fold's weights to another's rows.
    ensembles = _train(prepared, recipe, seeds, device, progress, apart=final, states=passes)
    results = []
    for task, own in zip(tasks, plans, strict=True):
        mine = list(islice(ensembles, len(own)))
        scores = torch.zeros(len(seeds), len(task.graphs), len(task.target.levels) or 1)
        for at, fold in enumerate(own):
            if fold.held_out:
                validation, rows = task.graphs.take(task.rows(fold.validating)), task.rows(fold.held_out)
                objective = mine[at].objective.calibrated(mine[at].outputs(validation), _outcomes(validation))
                mine[at] = replace(mine[at], objective=objective)
                scores[:, rows] = mine[at].scores(task.graphs.take(rows), task.target)
            else:
                temperature = statistics.geometric_mean(other.objective.temperature for other in mine[:at])
                mine[at] = replace(mine[at], objective=replace(mine[at].objective, temperature=temperature))
        results.append(Trained(own, mine if final else [], scores))
    # The trainer lets go of its workers once it has run to its end.
    next(ensembles, None)
    return results


def prepare(task: Task, fold: Fold) -> tuple[Job, Encoder, Objective]:
    training = task.graphs.take(task.rows(fold.held_out + fold.validating, inside=False))
    encoder = Encoder.fit(training)
    if not encoder.width:
        raise TeamdbError(
            "None of the chosen features varies in the training teams, so there is nothing to learn from."
        )
    objective = Objective.fit(task.target, _outcomes(training))

    def examples(graphs: Graphs) -> Examples:
        return Examples(encoder(graphs), objective.encode(_outcomes(graphs)))

    validation = examples(task.graphs.take(task.rows(fold.validating))) if fold.validating else None
    return Job(repr((task.target.name, fold.held_out)), examples(training), validation), encoder, objective


def _outcomes(graphs: Graphs) -> list:
    return [segment.outcome for segment in graphs.segments]


def _train(
    prepared: Iterator[tuple[Job, Encoder, Objective]], recipe: Recipe, *rest: Any, **how: Any
) -> Iterator[Ensemble]:
    fitted: deque[tuple[Encoder, Objective, Shape]] = deque()

    def jobs() -> Iterator[Job]:
        for job, encoder, objective in prepared:
            fitted.append((encoder, objective, job.shape(recipe)[2]))
            yield job

    for weights in scheduler.fit(jobs(), recipe, *rest, **how):
        encoder, objective, shape = fitted.popleft()
        yield Ensemble(recipe, encoder, objective, weights, shape)
