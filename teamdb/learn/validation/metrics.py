"""How good out-of-fold predictions are. Shapes use R seeds and S segments.

`counts` [S, draws] say how often each segment counts in each draw of a bootstrap, and give a figure for each draw.
"""

import numpy as np

from teamdb.learn.validation.task import Task

_CALIBRATION_BINS = 5
_DRAWS = 2_000


def macro_f1(truth: np.ndarray, predicted: np.ndarray, counts: np.ndarray | None = None) -> np.ndarray:
    """The mean F1 over the classes that occur in truth [S], for predicted classes [..., S]."""
    counts = np.ones(len(truth)) if counts is None else counts
    by_class = []
    for level in np.unique(truth):
        is_true = truth == level
        is_predicted = predicted == level
        hits = (is_true & is_predicted) @ counts
        by_class.append(2 * hits / np.maximum(is_true @ counts + is_predicted @ counts, 1))
    return np.mean(by_class, 0)


def rmse(truth: np.ndarray, predicted: np.ndarray, counts: np.ndarray | None = None) -> np.ndarray:
    counts = np.ones(len(truth)) if counts is None else counts
    return np.sqrt(np.square(truth - predicted) @ counts / counts.sum(0))


def figure_name(task: Task) -> str:
    return "macro_f1" if task.target.levels else "rmse"


def figure(
    task: Task, scores: np.ndarray, truth: np.ndarray | None = None, counts: np.ndarray | None = None
) -> np.ndarray:
    """Macro-F1 or RMSE, for scores [..., S, levels]. `truth` is the task's own unless it is given."""
    truth = task.truth if truth is None else truth
    if task.target.levels:
        return macro_f1(truth, scores.argmax(-1), counts)
    return rmse(truth, scores[..., 0], counts)


def chance(task: Task) -> float:
    """The `figure` of guessing: of drawing classes at random, or of predicting the other teams' mean."""
    truth = task.truth
    if task.target.levels:
        return 1 / len(np.unique(truth))
    teams = np.array(task.teams)
    others_mean = {team: truth[teams != team].mean() for team in set(task.teams)}
    return float(rmse(truth, np.array([others_mean[team] for team in task.teams])))


def evaluate(task: Task, scores: np.ndarray) -> dict[str, float]:
    """The figures for out-of-fold scores [R, S, levels]."""
    name = figure_name(task)
    by_seed = figure(task, scores)
    of_ensemble = scores.mean(0)
    figures = {
        name: by_seed.mean(),
        f"{name}_sd": spread(by_seed),
        f"ensemble_{name}": figure(task, of_ensemble),
        "chance": chance(task),
    }
    if task.rates_whole_recordings:
        first_segments, of_recordings = by_recording(task, of_ensemble)
        figures[f"recording_{name}"] = figure(task, of_recordings, task.truth[first_segments])
    return {key: float(value) for key, value in figures.items()}


def spread(by_seed: np.ndarray) -> float:
    return float(by_seed.std(ddof=1)) if len(by_seed) > 1 else 0.0


def by_recording(task: Task, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each recording's first segment, and the mean of its segments' scores [S, levels]."""
    _, first_segments, recording, sizes = np.unique(
        task.recordings, return_index=True, return_inverse=True, return_counts=True
    )
    sums = np.zeros((len(sizes), scores.shape[1]))
    np.add.at(sums, recording, scores)
    return first_segments, sums / sizes[:, None]


def calibration_error(task: Task, scores: np.ndarray) -> float:
    """The mean gap between the seed ensemble's confidence and how often it is right, in bins of equal size."""
    of_ensemble = scores.mean(0)
    confidence = of_ensemble.max(-1)
    overconfidence = confidence - (of_ensemble.argmax(-1) == task.truth)
    bins = np.array_split(overconfidence[np.argsort(confidence)], _CALIBRATION_BINS)
    return float(sum(abs(in_bin.sum()) for in_bin in bins) / len(confidence))


def resampled(task: Task, scores: np.ndarray) -> np.ndarray:
    """[draws]: the mean figure over seeds, on teams drawn with replacement. Every model gets the same draws."""
    names, team_of_segment = np.unique(task.teams, return_inverse=True)
    team_counts = np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), _DRAWS)
    return figure(task, scores, counts=team_counts[:, team_of_segment].T.astype(float)).mean(0)
