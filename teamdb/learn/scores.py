"""How good out-of-fold predictions are, and whether they show skill."""

from collections.abc import Callable, Sequence

import numpy as np

from teamdb.learn.protocol import Task
from teamdb.permutations import PERMUTATIONS, moved_rows


def macro_f1(truth: np.ndarray, predicted: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The mean F1 over `classes`, along the last axis. Leading axes broadcast, so many labellings score at once."""
    total = 0.0
    for level in classes:
        is_true, is_predicted = truth == level, predicted == level
        total = total + 2 * (is_true & is_predicted).sum(-1) / np.maximum(is_true.sum(-1) + is_predicted.sum(-1), 1)
    return np.asarray(total) / len(classes)


def rmse(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(truth - predicted).mean(-1))


def evaluate(task: Task, scores: np.ndarray) -> dict[str, float]:
    """The figures for out-of-fold `scores` [seeds, segments, levels], with the skill test's uncorrected `p_value`."""
    segments, levels = task.graphs.segments, task.target.levels
    recordings = np.array([segment.recording for segment in segments])
    truth = np.array([levels.index(s.outcome) if levels else s.outcome for s in segments])
    classes = np.unique(truth)
    name, sign = ("macro_f1", 1) if levels else ("rmse", -1)

    def figure(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return macro_f1(truth, scores.argmax(-1), classes) if levels else rmse(truth, scores[..., 0])

    by_seed, mean = figure(truth, scores), scores.mean(0)
    teams = np.array(task.teams)
    figures = {
        name: by_seed.mean(),
        f"{name}_sd": by_seed.std(ddof=1) if len(by_seed) > 1 else 0.0,
        f"ensemble_{name}": figure(truth, mean),
        "chance": 1 / len(classes)
        if levels
        else rmse(truth, np.array([truth[teams != team].mean() for team in teams])),
        "p_value": permutation_p(lambda moved: sign * figure(moved, mean), truth, teams, recordings),
    }
    if all(segment.whole for segment in segments):
        names, first = np.unique(recordings, return_index=True)
        figures[f"recording_{name}"] = figure(truth[first], np.stack([mean[recordings == n].mean(0) for n in names]))
    return {key: float(value) for key, value in figures.items()}


def permutation_p(
    statistic: Callable[[np.ndarray], np.ndarray],
    labels: np.ndarray,
    teams: np.ndarray,
    recordings: np.ndarray,
    permutations: int = PERMUTATIONS,
) -> float:
    """How often labels that are moved between teams and recordings score as high as the true ones."""
    observed = statistic(labels)
    moved = (statistic(labels[rows]) for rows in moved_rows(teams, recordings, permutations))
    return (sum(int((scores >= observed - 1e-12).sum()) for scores in moved) + 1) / (permutations + 1)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction for testing several targets and models at once.

    >>> holm([0.04, 0.01, 0.5])
    [0.08, 0.03, 0.5]
    """
    order = np.argsort(p_values)
    corrected = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)[np.argsort(order)].tolist()
