"""How good out-of-fold predictions are."""

import numpy as np

from teamdb.learn.validation.cross_validation import Task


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


def recordings_of(task: Task) -> np.ndarray:
    return np.array([segment.recording for segment in task.graphs.segments])


def figure_name(task: Task) -> str:
    return "macro_f1" if task.target.levels else "rmse"


def figure(task: Task, scores: np.ndarray, truth: np.ndarray | None = None) -> np.ndarray:
    """Macro-F1 over the classes that occur in the study, or RMSE, for scores [..., segments, levels]."""
    own = truth_of(task)
    truth = own if truth is None else truth
    return macro_f1(truth, scores.argmax(-1), np.unique(own)) if task.target.levels else rmse(truth, scores[..., 0])


def chance(task: Task) -> float:
    """The `figure` of guessing: of drawing classes at random, or of predicting the other teams' mean."""
    truth, teams = truth_of(task), np.array(task.teams)
    if task.target.levels:
        return 1 / len(np.unique(truth))
    others_mean = {team: truth[teams != team].mean() for team in set(task.teams)}
    return float(rmse(truth, np.array([others_mean[team] for team in task.teams])))


def evaluate(task: Task, scores: np.ndarray) -> dict[str, float]:
    """The figures for out-of-fold `scores` [seeds, segments, levels]."""
    truth, recordings, name = truth_of(task), recordings_of(task), figure_name(task)
    by_seed, mean = figure(task, scores), scores.mean(0)
    figures = {
        name: by_seed.mean(),
        f"{name}_sd": by_seed.std(ddof=1) if len(by_seed) > 1 else 0.0,
        f"ensemble_{name}": figure(task, mean),
        "chance": chance(task),
    }
    if task.rates_whole_recordings:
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
