"""How good out-of-fold predictions are, and whether they show skill."""

from collections.abc import Callable, Sequence

import numpy as np

from teamdb.learn.protocol import Task
from teamdb.permutations import PERMUTATIONS, moved_rows

# At this value a linear model passes in about 5% of simulated studies with no effect (benchmarks/skill.py).
_WIDENING = 1.2


def macro_f1(truth: np.ndarray, predicted: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The mean F1 over `classes`, along the last axis. Leading axes broadcast, so many labellings score at once."""
    total = 0.0
    for level in classes:
        is_true, is_predicted = truth == level, predicted == level
        total = total + 2 * (is_true & is_predicted).sum(-1) / np.maximum(is_true.sum(-1) + is_predicted.sum(-1), 1)
    return np.asarray(total) / len(classes)


def rmse(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(truth - predicted).mean(-1))


def truth_of(task: Task) -> np.ndarray:
    """Each segment's outcome, as its position among the target's levels or as a number."""
    levels = task.target.levels
    return np.array([levels.index(s.outcome) if levels else s.outcome for s in task.graphs.segments])


def units(task: Task) -> tuple[np.ndarray, np.ndarray]:
    """Each segment's team and recording."""
    return np.array(task.teams), np.array([segment.recording for segment in task.graphs.segments])


def figure_name(task: Task) -> str:
    return "macro_f1" if task.target.levels else "rmse"


def figure(task: Task, scores: np.ndarray, truth: np.ndarray | None = None) -> np.ndarray:
    """Macro-F1 over the classes that occur in the study, or RMSE, for scores [..., segments, levels]."""
    own = truth_of(task)
    truth = own if truth is None else truth
    return macro_f1(truth, scores.argmax(-1), np.unique(own)) if task.target.levels else rmse(truth, scores[..., 0])


def merit(task: Task, scores: np.ndarray, truth: np.ndarray | None = None) -> np.ndarray:
    """The `figure`, signed so that more is better."""
    return figure(task, scores, truth) * (1 if task.target.levels else -1)


def evaluate(task: Task, scores: np.ndarray) -> dict[str, float]:
    """The figures for out-of-fold `scores` [seeds, segments, levels], with the skill test's uncorrected `p_value`."""
    truth, (teams, recordings), name = truth_of(task), units(task), figure_name(task)
    by_seed, mean = figure(task, scores), scores.mean(0)
    figures = {
        name: by_seed.mean(),
        f"{name}_sd": by_seed.std(ddof=1) if len(by_seed) > 1 else 0.0,
        f"ensemble_{name}": figure(task, mean),
    }
    if task.target.levels:
        figures["chance"] = 1 / len(np.unique(truth))
    else:
        figures["chance"] = rmse(truth, np.array([truth[teams != team].mean() for team in teams]))
    figures["p_value"] = permutation_p(lambda moved: merit(task, mean, moved), truth, teams, recordings)
    if all(segment.whole for segment in task.graphs.segments):
        names, first = np.unique(recordings, return_index=True)
        figures[f"recording_{name}"] = figure(
            task, np.stack([mean[recordings == n].mean(0) for n in names]), truth[first]
        )
    return {key: float(value) for key, value in figures.items()}


def calibration_error(task: Task, scores: np.ndarray, bins: int = 5) -> float:
    """The mean gap between the seed ensemble's confidence and how often it is right, in bins of equal size."""
    mean = scores.mean(0)
    gaps = (mean.max(-1) - (mean.argmax(-1) == truth_of(task)))[np.argsort(mean.max(-1))]
    return float(sum(abs(part.sum()) for part in np.array_split(gaps, bins)) / len(gaps))


def resampled(task: Task, scores: np.ndarray, draws: int = 2_000) -> np.ndarray:
    """[draws]: the mean figure over seeds, on teams drawn with replacement. Every model gets the same draws."""
    truth, (_, team) = truth_of(task), np.unique(task.teams, return_inverse=True)
    count = team.max() + 1
    weights = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), draws)[:, team].astype(float)
    if not task.target.levels:
        return np.sqrt(weights @ np.square(scores[..., 0] - truth).T / weights.sum(1, keepdims=True)).mean(1)
    predicted, classes = scores.argmax(-1).T, np.unique(truth)
    total = np.zeros(draws)
    for level in classes:
        is_true, is_predicted = (truth == level)[:, None], predicted == level
        total += (
            2 * (weights @ (is_true & is_predicted)) / np.maximum(weights @ is_true + weights @ is_predicted, 1)
        ).mean(1)
    return total / len(classes)


def permutation_p(
    statistic: Callable[[np.ndarray], np.ndarray],
    labels: np.ndarray,
    teams: np.ndarray,
    recordings: np.ndarray,
    permutations: int = PERMUTATIONS,
) -> float:
    """How often labels that are moved between teams and recordings score as high as the true ones.

    The predictions stay fixed, but they were learned from the labels: two teams that are alike by chance each make
    the other's prediction right. That counts coincidences twice, and widens the spread of a score that has nothing
    behind it by up to the square root of 2. So the permuted scores are spread out about their mean.
    """
    permuted = np.concatenate([statistic(labels[rows]) for rows in moved_rows(teams, recordings, permutations)])
    widened = permuted.mean() + _WIDENING * (permuted - permuted.mean())
    return (int((np.maximum(widened, permuted) >= statistic(labels) - 1e-12).sum()) + 1) / (permutations + 1)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction for testing several targets and models at once.

    >>> holm([0.04, 0.01, 0.5])
    [0.08, 0.03, 0.5]
    """
    order = np.argsort(p_values)
    corrected = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)[np.argsort(order)].tolist()
