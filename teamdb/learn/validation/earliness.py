"""How early in a segment, and in a recording, a prediction has skill."""

from collections.abc import Callable, Iterable

import numpy as np

from teamdb.evidence import ALPHA
from teamdb.learn.validation import skill
from teamdb.learn.validation.cross_validation import Trained
from teamdb.learn.validation.task import Task


def skill_from(task: Task, trained: Trained, *, has_skill: bool) -> dict[str, float | None]:
    """The seconds from which out-of-fold predictions have skill: into a segment, and, where whole recordings are
    rated, into a recording."""
    figures: dict[str, float | None] = {"skill_from_s": None}
    if task.rates_whole_recordings:
        figures["recording_skill_from_s"] = None
    if not has_skill:
        return figures

    prefixes = _out_of_fold_prefixes(task, trained)
    segment_windows = prefixes.shape[1]
    window_s = task.graphs.window_s
    shorter = _lengths(segment_windows) - {segment_windows}
    in_segment = _earliest(task, shorter, lambda length: prefixes[:, length - 1])
    figures["skill_from_s"] = (in_segment or segment_windows) * window_s

    if task.rates_whole_recordings:
        in_recording = _earliest_in_recordings(task, prefixes)
        figures["recording_skill_from_s"] = in_recording and in_recording * window_s
    return figures


def _earliest_in_recordings(task: Task, prefixes: np.ndarray) -> int | None:
    names, recording_of_segment = np.unique(task.recordings, return_inverse=True)
    by_recording = [prefixes[recording_of_segment == number] for number in range(len(names))]
    # Past the shortest recording's end, some predictions would be hindsight.
    shortest = prefixes.shape[1] * min(map(len, by_recording))

    def scores_after(length: int) -> np.ndarray:
        return np.stack([so_far(of_recording, length) for of_recording in by_recording])[recording_of_segment]

    return _earliest(task, _lengths(shortest), scores_after)


def _out_of_fold_prefixes(task: Task, trained: Trained) -> np.ndarray:
    """[segments, windows, levels]"""
    prefixes = np.zeros((*task.graphs.present.shape[:2], trained.scores.shape[-1]), np.float32)
    for fold, ensemble in zip(trained.folds[:-1], trained.ensembles, strict=False):
        held_out = task.segments_of(fold.held_out)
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
    segment_windows = prefixes.shape[1]
    whole_segments, further_windows = divmod(length, segment_windows)
    total = prefixes[:whole_segments, -1].sum(0) * segment_windows
    if further_windows:
        total = total + further_windows * prefixes[whole_segments, further_windows - 1]
    return total / length


def _lengths(longest: int) -> set[int]:
    """
    >>> sorted(_lengths(24))
    [1, 2, 3, 4, 6, 8, 12, 16, 24]
    """
    doublings = [2**power for power in range(longest.bit_length())]
    halfway = [3 * length for length in doublings]
    return {length for length in (*doublings, *halfway, longest) if length <= longest}
