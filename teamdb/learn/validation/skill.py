"""Skill: on teams that it has not seen, a model beats guessing, and adds to what the controls tell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from teamdb.evidence import ALPHA
from teamdb.evidence.design import Design
from teamdb.evidence.shuffling import shufflings
from teamdb.evidence.skill import NO_GAIN, Gain, gain
from teamdb.learn.validation import metrics
from teamdb.learn.validation.task import Task


@dataclass(frozen=True)
class SkillTest:
    """A model whose figure is no better than guessing's has no gain over anything."""

    over_guessing: Gain
    over_controls: Gain
    controls: Sequence[str]

    @property
    def p_value(self) -> float:
        return self.over_controls.p_value


class Verdict(NamedTuple):
    """`reason` says what a model without skill fails at, as the end of a sentence about it."""

    p_value: float
    skill: bool
    reason: str | None


def test(task: Task, out_of_fold: np.ndarray) -> SkillTest:
    """Test the seed ensemble's scores [segments, levels]."""
    controls = [name for name, values in task.controls.items() if np.ptp(values) > 0]
    figure = metrics.figure(task, out_of_fold)
    chance = metrics.chance(task)
    beats_guessing = figure > chance if task.target.levels else figure < chance
    if not beats_guessing:
        return SkillTest(NO_GAIN, NO_GAIN, controls)

    first_segments, _ = _rated_units(task)
    if task.rates_whole_recordings:
        _, out_of_fold = metrics.by_recording(task, out_of_fold)
    outcome, predicted = _as_numbers(task, first_segments, out_of_fold.astype(float))
    design = Design(np.array(task.teams), task.controls).take(first_segments)
    return SkillTest(gain(outcome, predicted, design.without_controls()), gain(outcome, predicted, design), controls)


def shuffled(task: Task, count: int) -> list[Task]:
    """The task with its ratings permuted, `count` times."""
    first_segments, unit_of_segment = _rated_units(task)
    teams = np.array(task.teams)[first_segments]
    return [
        task.relabelled(first_segments[donors][unit_of_segment].tolist())
        for donors in shufflings(teams, count, in_sequence=not task.rates_whole_recordings)
    ]


def among(observed: SkillTest, of_shufflings: Sequence[SkillTest]) -> SkillTest:
    """The test with each p-value replaced by the share of shufflings that gain as much."""
    over_guessing = _ranked(observed.over_guessing, [other.over_guessing for other in of_shufflings])
    over_controls = _ranked(observed.over_controls, [other.over_controls for other in of_shufflings])
    return SkillTest(over_guessing, over_controls, observed.controls)


def _ranked(observed: Gain, by_luck: Sequence[Gain]) -> Gain:
    as_good = sum(other.t >= observed.t - 1e-9 for other in by_luck)
    return Gain(observed.t, (1 + as_good) / (1 + len(by_luck)))


def verdicts(tests: Sequence[SkillTest]) -> list[Verdict]:
    """The verdicts of tests that were made together."""
    over_controls = holm([tested.over_controls.p_value for tested in tests])
    over_guessing = holm([tested.over_guessing.p_value for tested in tests])
    judged = []
    for tested, p_value, guessing_p_value in zip(tests, over_controls, over_guessing, strict=True):
        if p_value <= ALPHA:
            reason = None
        elif tested.over_guessing.t == NO_GAIN.t:
            reason = "does no better than guessing"
        elif guessing_p_value > ALPHA or not tested.controls:
            reason = "does no better than guessing, beyond luck"
        else:
            reason = f"beats guessing, but adds nothing clear to {' and '.join(tested.controls)}"
        judged.append(Verdict(p_value, reason is None, reason))
    return judged


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction for testing several targets and models at once.

    >>> holm([0.04, 0.01, 0.5])
    [0.08, 0.03, 0.5]
    """
    order = np.argsort(p_values)
    corrected = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)[np.argsort(order)].tolist()


def _as_numbers(task: Task, segments: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """These segments' outcomes and their predictions: one-hot and probabilities, or a rating and its forecast."""
    if task.target.classes:
        return np.eye(len(task.target.classes))[task.truth[segments]], scores
    return np.array(task.graphs.outcomes, float)[segments, None], task.target.expected(scores)[:, None]


def _rated_units(task: Task) -> tuple[np.ndarray, np.ndarray]:
    """What was rated, recordings or else segments: each unit's first segment, and each segment's unit."""
    units = task.recordings if task.rates_whole_recordings else np.arange(len(task.graphs))
    _, first_segments, unit_of_segment = np.unique(units, return_index=True, return_inverse=True)
    return first_segments, unit_of_segment
