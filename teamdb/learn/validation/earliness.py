"""How early in a segment, and in a recording, a prediction has skill."""

from collections.abc import Callable, Iterable

import numpy as np

from teamdb.evidence import ALPHA
from teamdb.learn.validation import metrics, skill
from teamdb.learn.validation.cross_validation import Task, Trained


def skill_from(task: Task, trained: Trained, *, has_skill: bool) -> dict[str, float | None]:
    """The seconds from which out-of-fold predictions have skill: into a segment, and, where whole recordings are
    rated, into a recording."""
    figures: dict[str, float | None] = {"skill_from_s": None}
    if task.rates_whole_recordings:
        figures["recording_skill_from_s"] = None
    if not has_skill:
        return figures

    prefixes = _out_of_fold_prefixes(task, trained)
    segment_windows, window_s = prefixes.shape[1], task.graphs.window_s
    shorter = _lengths(segment_windows) - {segment_windows}
    in_segment = _earliest(task, shorter, lambda length: prefixes[:, length - 1])
    figures["skill_from_s"] = (in_segment or segment_windows) * window_s

    if task.rates_whole_recordings:
        names, recording_of_segment = np.unique(metrics.recordings_of(task), return_inverse=True)
        by_recording = [prefixes[recording_of_segment == number] for number in range(len(names))]
        # Past the shortest recording's end, some predictions would be hindsight.
        lengths = _lengths(segment_windows * min(map(len, by_recording)))
        in_recording = _earliest(
            task, lengths, lambda length: np.stack([so_far(one, length) for one in by_recording])[recording_of_segment]
        )
        figures["recording_skill_from_s"] = in_recording and in_recording * window_s
    return figures


def _out_of_fold_prefixes(task: Task, trained: Trained) -> np.ndarray:
    """[segments, windows, levels]"""
    prefixes = np.zeros((*task.graphs.present.shape[:2], trained.scores.shape[-1]), np.float32)
    for fold, ensemble in zip(trained.folds[:-1], trained.ensembles, strict=False):
        held_out = task.rows(fold.held_out)
        prefixes[held_out] = ensemble.prefix_scores(task.graphs.take(held_out), task.target).numpy()
    return prefixes


def _earliest(task: Task, lengths: Iterable[int], scores_after: Callable[[int], np.ndarray]) -> int | None:
    """Lengths are tested from the longest down until one fails, which needs no correction."""
    passed = None
    for length in sorted(lengths, reverse=True):
        if skill.test(task, scores_after(length)).p_value > ALPHA:
            break
        passed = length
    return passed


def so_far(prefixes: np.ndarray, length: int) -> np.ndarray:
    """A recording's scores after `length` windows, from those of its segments' prefixes [segments, T, levels]."""
    full, rest = divmod(length, prefixes.shape[1])
    return (prefixes[:full, -1].sum(0) * prefixes.shape[1] + (rest and rest * prefixes[full, rest - 1])) / length


def _lengths(longest: int) -> set[int]:
    """
    >>> sorted(_lengths(24))
    [1, 2, 3, 4, 6, 8, 12, 16, 24]
    """
    return {n for power in range(longest.bit_length()) for n in (2**power, 3 * 2**power, longest) if n <= longest}
