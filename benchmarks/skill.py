"""How often the skill test and the test behind `patterns --by` pass on simulated studies, with no effect and with one.

uv run python benchmarks/skill.py [STUDIES]            a ridge regression as the model
uv run python benchmarks/skill.py STUDIES --default    teamdb's default model, on 15 teams of one recording
"""

import sys
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import torch

from teamdb.evidence.association import associations
from teamdb.evidence.design import Design
from teamdb.features import SPEAKING, Feature
from teamdb.learn.data.graphs import Column, Graphs, Member
from teamdb.learn.data.recipe import Recipe
from teamdb.learn.models import learner_for
from teamdb.learn.validation import skill
from teamdb.learn.validation.cross_validation import cross_validate
from teamdb.learn.validation.task import Task
from teamdb.segments import Segment
from teamdb.system import workers
from teamdb.targets import Target

# Each team's number of recordings.
DESIGNS = {
    "15 x 1": [1] * 15,
    "7 x 3": [3] * 7,
    "30 x 2": [2] * 30,
    "7 x 1, 1 x 15": [1] * 7 + [15],
    "6 x 1, 2 x 8": [1] * 6 + [8] * 2,
}
TARGETS = {
    "classes": Target("classes", classes=("low", "middle", "high")),
    "ratings": Target("ratings", scale=(1, 5)),
    "numbers": Target("numbers"),
}
FEATURES, MEASURES, SEGMENT_WINDOWS, SEGMENT_MINUTES = 3, 30, 8, 6


@dataclass(frozen=True)
class Scenario:
    """`correlation` is that of the outcome with the first feature. Both follow the `confound`, if there is one."""

    correlation: float = 0
    confound: str | None = None
    unequal: bool = True


SCENARIOS = {
    "equal lengths": Scenario(unequal=False),
    "unequal": Scenario(),
    "by length": Scenario(confound="length"),
    "by size": Scenario(confound="size"),
    "r = 0.5": Scenario(0.5),
    "r = 0.8": Scenario(0.8),
}


@dataclass(frozen=True)
class Study:
    """Arrays with a row for each recording."""

    teams: np.ndarray
    minutes: np.ndarray
    sizes: np.ndarray
    features: np.ndarray
    target: Target
    outcomes: list

    @property
    def controls(self) -> dict[str, np.ndarray]:
        return {"recording length": self.minutes, "team size": self.sizes}


def clustered(random: np.random.Generator, teams: np.ndarray, width: int) -> np.ndarray:
    """Standard normal values with half their variance between teams."""
    return (random.normal(size=(teams.max() + 1, width))[teams] + random.normal(size=(len(teams), width))) / 2**0.5


def simulated(random: np.random.Generator, design: str, kind: str, scenario: Scenario) -> Study:
    teams = np.repeat(np.arange(len(DESIGNS[design])), DESIGNS[design])
    minutes = 20 * np.exp(0.5 * scenario.unequal * clustered(random, teams, 1)[:, 0])
    sizes = random.integers(3, 7 if scenario.unequal else 4, teams.max() + 1)[teams]
    features = clustered(random, teams, FEATURES)
    noise = clustered(random, teams, 1)[:, 0]
    latent = scenario.correlation * features[:, 0] + np.sqrt(1 - scenario.correlation**2) * noise
    if scenario.confound:
        # The feature follows the confound along another curve than the outcome does.
        confound = minutes if scenario.confound == "length" else sizes
        latent = latent / 2 + standardized(confound)
        features[:, 0] = features[:, 0] / 2 + standardized(np.sqrt(confound))
    target = TARGETS[kind]
    outcomes = latent.tolist()
    if target.levels:
        cuts = np.quantile(latent, [1 / 3, 2 / 3] if target.classes else [0.1, 0.3, 0.7, 0.9])
        outcomes = [target.levels[place] for place in np.digitize(latent, cuts)]
    return Study(teams, minutes, sizes, features, target, outcomes)


def standardized(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() or 1)


def as_task(random: np.random.Generator, study: Study) -> Task:
    """A longer recording has more segments. Every state shows its recording's features, with noise."""
    recording = np.repeat(np.arange(len(study.teams)), np.maximum(study.minutes // SEGMENT_MINUTES, 1).astype(int))
    present = np.arange(study.sizes.max()) < study.sizes[recording, None, None].repeat(SEGMENT_WINDOWS, 1)
    speaking = present & (random.random(present.shape) < 0.4)
    shown = study.features[recording, None, None] + random.normal(size=(*present.shape, FEATURES))
    values = np.where(present[..., None], np.concatenate([speaking[..., None], shown], -1), np.nan)
    broadcast = present[..., None] & speaking[..., None, :] & ~np.eye(present.shape[-1], dtype=bool)
    identity = present & (np.arange(SEGMENT_WINDOWS) > 0)[:, None]
    graphs = Graphs(
        torch.tensor(values, dtype=torch.float32),
        *map(torch.from_numpy, (present, broadcast, identity)),
        (Column(SPEAKING), *(Column(Feature("other", f"feature_{number}")) for number in range(FEATURES))),
        tuple(Segment(str(one), 0, SEGMENT_WINDOWS, study.outcomes[one], True, True) for one in recording),
        tuple((Member(""),) * study.sizes[one] for one in recording),
    )
    controls = {name: values[recording] for name, values in study.controls.items()}
    return Task(study.target, graphs, [f"{team:02}" for team in study.teams[recording]], controls)


def ridge_scores(task: Task) -> np.ndarray:
    """Out-of-fold scores of a ridge regression on each segment's mean features. Classes are weighted alike."""
    inputs = task.graphs.values[..., 1:].nanmean((1, 2)).numpy()
    inputs = np.column_stack([inputs, np.ones(len(inputs))])
    outcomes, teams = np.array([segment.outcome for segment in task.graphs.segments]), np.array(task.teams)
    wanted = outcomes[:, None] == np.array(task.target.levels) if task.target.levels else outcomes[:, None]
    scores = np.zeros(wanted.shape)
    for team in set(task.teams):
        learning = teams != team
        weights = wanted[learning] @ (1 / np.maximum(wanted[learning].sum(0), 1)) if task.target.levels else 1
        weighted = inputs[learning].T * (weights / np.mean(weights))
        penalty = np.diag([learning.sum() / 4] * FEATURES + [0])
        coefficients = np.linalg.solve(weighted @ inputs[learning] + penalty, weighted @ wanted[learning])
        scores[~learning] = inputs[~learning] @ coefficients
    return scores


def has_skill(task: Task, scores: np.ndarray) -> bool:
    return skill.verdicts([skill.test(task, scores)])[0].skill


def finds(study: Study, measures: np.ndarray) -> bool:
    outcomes = np.array(study.outcomes)
    contrasts = [outcomes == name for name in study.target.classes] or [outcomes.astype(float)]
    return bool(associations(measures, np.array(contrasts), Design(study.teams, study.controls))["found"].any())


def many_measures(random: np.random.Generator, study: Study) -> np.ndarray:
    """The first feature among others of no effect: a third are normal, a third skewed, and a third rare events."""
    normal, skewed, rare = np.split(clustered(random, study.teams, MEASURES), 3, axis=1)
    rates = random.poisson(np.exp(rare) * study.minutes[:, None] / 20) / study.minutes[:, None]
    return np.column_stack([study.features[:, 0], normal[:, 1:], np.exp(skewed), rates])


TESTS = {
    "skill": lambda random, study: has_skill(task := as_task(random, study), ridge_scores(task)),
    "one measure": lambda random, study: finds(study, study.features[:, :1]),
    f"{MEASURES} measures": lambda random, study: finds(study, many_measures(random, study)),
}


def rate(test: str, design: str, kind: str, scenario: str, *, studies: int, seed: int = 11) -> float:
    """The share of simulated studies in which the test passes."""
    places = [list(names).index(name) for names, name in ((DESIGNS, design), (TARGETS, kind), (SCENARIOS, scenario))]
    random = np.random.default_rng([seed, *places])
    passed = [TESTS[test](random, simulated(random, design, kind, SCENARIOS[scenario])) for _ in range(studies)]
    return float(np.mean(passed))


def default_model_rate(kind: str, scenario: str, studies: int) -> float:
    random = np.random.default_rng([2, list(TARGETS).index(kind), list(SCENARIOS).index(scenario)])
    tasks = [as_task(random, simulated(random, "15 x 1", kind, SCENARIOS[scenario])) for _ in range(studies)]
    trained = cross_validate(tasks, learner_for(Recipe()), range(1), torch.device("cpu"), folds=5, final=False)
    passed = [has_skill(task, one.scores.mean(0).numpy()) for task, one in zip(tasks, trained, strict=True)]
    return float(np.mean(passed))


def main(studies: int, default_model: bool) -> None:
    if default_model:
        for kind in TARGETS:
            for scenario in ("unequal", "by length", "by size", "r = 0.8"):
                print(f"{kind}, {scenario}: {default_model_rate(kind, scenario, studies):.1%}", flush=True)
        return
    for test in TESTS:
        cells = pd.MultiIndex.from_product([[test], DESIGNS, TARGETS, SCENARIOS])
        rates = pd.Series(list(workers.spread(partial(rate, studies=studies), cells, "processes")), cells)
        print((100 * rates).unstack(sort=False).round(1).to_string(), flush=True)


if __name__ == "__main__":
    numbers = [int(argument) for argument in sys.argv[1:] if argument.isdigit()]
    main(numbers[0] if numbers else 600, "--default" in sys.argv)
