"""A model's scores as rows of predictions, for each segment and for the whole recording."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from teamdb.segments import Segment
from teamdb.store.reading.timelines import Recording
from teamdb.targets import Target

# Intervals are meant to hold 80% of ratings.
_QUANTILES = (0.1, 0.9)


def read_scores(target: Target, scores: np.ndarray) -> dict[str, Any]:
    """What scores [levels] predict, how likely that is, and the expected rating."""
    value = None if target.classes else float(target.expected(scores))
    if not target.levels:
        return {"predicted": value, "probability": None, "expected": value}
    return {"predicted": target.levels[int(scores.argmax())], "probability": float(scores.max()), "expected": value}


def error_bounds(target: Target, segments: Sequence[Segment], scores: np.ndarray) -> dict[str, list[float]]:
    """For each scope, how far ratings fell below and above out-of-fold predictions [seeds, segments, levels]."""
    if target.classes:
        return {}
    errors = np.array([segment.outcome for segment in segments]) - target.expected(scores.mean(0))
    _, recording, counts = np.unique([s.recording for s in segments], return_inverse=True, return_counts=True)
    bounds = {}
    for scope, own in {"segment": errors, "recording": np.bincount(recording, errors) / counts}.items():
        # The (n + 1)th positions, as in conformal prediction, widen the interval where there are few errors to go by.
        low, high = np.quantile(own, _QUANTILES, method="weibull")
        bounds[scope] = [min(float(low), 0), max(float(high), 0)]
    return bounds


def prediction_rows(
    target: Target,
    recording: Recording,
    segments: Sequence[Segment],
    scores: np.ndarray,
    errors: dict[str, list[float]],
    segment_windows: int,
) -> list[dict[str, Any]]:
    """The rows for one recording's segments and `scores` [seeds, segments, levels], then a row for all of it."""
    rows = [
        _row(target, recording, segment, scores[:, at], errors, "segment", segment.windows < segment_windows)
        for at, segment in enumerate(segments)
    ]
    # Models learn from full segments, so short tails count towards the recording only where there is nothing else.
    lengths = np.array([segment.windows for segment in segments])
    weights = lengths * (lengths == segment_windows if segment_windows in lengths else 1)
    rated = [segment.outcome for segment in segments if segment.scored]
    whole = replace(segments[0], t=0, windows=recording.windows, outcome=target.consensus(rated) if rated else None)
    mean = np.average(scores, axis=1, weights=weights)
    return [*rows, _row(target, recording, whole, mean, errors, "recording", segment_windows not in lengths)]


def _row(
    target: Target,
    recording: Recording,
    segment: Segment,
    scores: np.ndarray,
    errors: dict[str, list[float]],
    scope: str,
    partial: bool,
) -> dict[str, Any]:
    mean = scores.mean(0)
    read = read_scores(target, mean)
    if target.classes:
        low, high = np.quantile(scores[:, mean.argmax()], _QUANTILES)
    else:
        low, high = np.clip(read["expected"] + np.array(errors[scope]), *(target.scale or (-np.inf, np.inf)))
    return {
        "recording": recording.name,
        "scope": scope,
        "t": segment.t,
        "start_s": segment.t * recording.window_s,
        "end_s": min((segment.t + segment.windows) * recording.window_s, recording.duration_s),
        "partial": partial,
        "rated": segment.outcome,
        **read,
        "low": float(low),
        "high": float(high),
        "probabilities": mean.tolist() if target.levels else None,
    }
