"""A model's scores as rows of predictions, for each segment and for the whole recording."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from teamdb.learn.data.graphs import Graphs
from teamdb.learn.stored_folds import StoredFold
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
    names = [segment.recording for segment in segments]
    _, recording_of_segment, sizes = np.unique(names, return_inverse=True, return_counts=True)
    errors_by_scope = {"segment": errors, "recording": np.bincount(recording_of_segment, errors) / sizes}
    bounds = {}
    for scope, scope_errors in errors_by_scope.items():
        # The (n + 1)th positions, as in conformal prediction, widen the interval where there are few errors to go by.
        low, high = np.quantile(scope_errors, _QUANTILES, method="weibull")
        bounds[scope] = [min(float(low), 0), max(float(high), 0)]
    return bounds


def prediction_rows(
    fold: StoredFold, target: Target, recording: Recording, graphs: Graphs, segment_windows: int
) -> list[dict[str, Any]]:
    """A row for each of one recording's segments, then a row for all of it."""
    scores = fold.ensemble.scores(graphs, target).numpy()  # [seeds, segments, levels]
    lengths = np.array([segment.windows for segment in graphs.segments])
    is_full = lengths == segment_windows
    rows = [
        _place(recording, segment, "segment", partial=not is_full[position])
        | _forecast(target, scores[:, position], fold.errors.get("segment"))
        for position, segment in enumerate(graphs.segments)
    ]

    # Models learn from full segments, so short tails count towards the recording only where there is nothing else.
    weights = lengths * is_full if is_full.any() else lengths
    ratings = [segment.outcome for segment in graphs.segments if segment.scored]
    whole = Segment(recording.name, 0, recording.windows, target.consensus(ratings) if ratings else None)
    forecast = _forecast(target, np.average(scores, axis=1, weights=weights), fold.errors.get("recording"))
    return [*rows, _place(recording, whole, "recording", partial=not is_full.any()) | forecast]


def _place(recording: Recording, segment: Segment, scope: str, *, partial: bool) -> dict[str, Any]:
    return {
        "recording": recording.name,
        "scope": scope,
        "t": segment.t,
        "start_s": segment.t * recording.window_s,
        "end_s": min((segment.t + segment.windows) * recording.window_s, recording.duration_s),
        "partial": partial,
        "rated": segment.outcome,
    }


def _forecast(target: Target, scores: np.ndarray, errors: list[float] | None) -> dict[str, Any]:
    """From scores [seeds, levels], and the bounds of the errors on other teams, which classes do not have."""
    of_ensemble = scores.mean(0)
    predicted = read_scores(target, of_ensemble)
    if errors is None:
        low, high = np.quantile(scores[:, of_ensemble.argmax()], _QUANTILES)
    else:
        lowest, highest = target.scale or (-np.inf, np.inf)
        low, high = np.clip(predicted["expected"] + np.array(errors), lowest, highest)
    probabilities = of_ensemble.tolist() if target.levels else None
    return predicted | {"low": float(low), "high": float(high), "probabilities": probabilities}
