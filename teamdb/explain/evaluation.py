"""The papers' figures for the counterfactual methods, over a whole study."""

from __future__ import annotations

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from teamdb.behaviors import CLASSES
from teamdb.errors import TeamdbError
from teamdb.explain.editing.search import Search
from teamdb.explain.explainer import METHODS, Explainer, method_name
from teamdb.explain.methods import greedy
from teamdb.explain.plausibility import Plausibility
from teamdb.explain.suggestions import Toward, table
from teamdb.learn.materialize import cut, tensors
from teamdb.learn.prediction import features_read
from teamdb.learn.stored_folds import read_fold
from teamdb.names import listed
from teamdb.segments import Segment
from teamdb.store.reading.catalog import find_study
from teamdb.store.reading.models import Model, find_model
from teamdb.store.reading.timelines import timelines
from teamdb.system.progress import Progress

if TYPE_CHECKING:
    from teamdb.store.database import Database

_SHARES = (0.0, 0.01, 0.02, 0.05, 0.1, 0.15)
# The methods that have a curve of sensitivity, each with the edits that it chooses among.
_CURVES = {"topology": greedy.link_edits, "behavior": greedy.behavior_edits}
_OF_ATTEMPT = [
    *("method", "seconds", "found", "helps", "reaches", "gain", "size", "plausibility"),
    *("kind", "delta", "iterations", "class_distance"),
]


@dataclass(frozen=True)
class Evaluation:
    """`methods` has a row for each method. `by_gain` has Algorithm 2's iterations and class distance against Δ, the
    example's predicted lead. `sensitivity` has the predicted gain against the share of states that are changed.
    `suggestions` has each method's first suggestion for each segment, in the rows of `explain`.
    """

    methods: pd.DataFrame
    by_gain: pd.DataFrame
    sensitivity: pd.DataFrame
    suggestions: pd.DataFrame


def evaluate(
    db: Database,
    target: str | None = None,
    *,
    method: str | Sequence[str] | None = None,
    segments: int = 40,
    toward: Toward = None,
    model: str | None = None,
    study: str | None = None,
) -> Evaluation:
    """Measure the methods on rated segments that fall short, evenly spread over the study. No suggestion is stored.

    Each segment is explained by the models that never saw its team.

    Args:
        db: The connection.
        target: What to improve. It may be left out where only one target has a model.
        method: One method or several. Default: all that apply.
        segments: The most segments to take.
        toward: The wanted outcome. Default: a scale's best two ratings, or a number's best quarter. Classes need it.
        model: Which of the target's models to use. Default: the latest.
        study: The study, where the other arguments leave that open.
    Returns:
        Three tables of figures, and the suggestions behind them.
    """
    stored_model = find_model(db, find_study(db, study, target=target), target, model)
    methods = list(map(method_name, listed(method)))
    sampled = list(sample(db, stored_model, listed(toward), segments))
    if not sampled:
        raise TeamdbError(f"No rated segment falls short of the wanted {stored_model.target.name}.")
    if not methods:
        has_voices = all(search.has_voices for _, search in sampled)
        methods = [name for name in METHODS if has_voices or name != "behavior"]

    plausibility = _plausibility(db, stored_model)
    progress = Progress("Evaluating", len(sampled))
    attempts = []
    suggestion_rows = []
    curve_points = []
    for explainer, search in sampled:
        for name in methods:
            attempt, rows = _attempt(explainer, search, name, plausibility)
            attempts.append(attempt)
            suggestion_rows += rows
        for name in _CURVES:
            curve_points += _curve(search, name) if name in methods else []
        progress.advance()

    by_attempt = pd.DataFrame(attempts, columns=_OF_ATTEMPT)
    curves = pd.DataFrame(curve_points, columns=["method", "changed", "gain", "reached"])
    labels = stored_model.labels()
    return Evaluation(
        methods=_by_method(by_attempt).assign(**labels),
        by_gain=_by_gain(by_attempt, stored_model).assign(**labels),
        sensitivity=curves.groupby(["method", "changed"]).mean().reset_index().assign(**labels),
        suggestions=table(suggestion_rows, stored_model),
    )


def sample(db: Database, model: Model, toward: list[str], count: int) -> Iterator[tuple[Explainer, Search]]:
    """Up to `count` of the rated segments that fall short, ready to be searched."""
    by_fold = defaultdict(list)
    for recording in model.learned_from(db):
        by_fold[model.fold_for(recording)].append(recording)
    folds = sorted(by_fold)[:: math.ceil(len(by_fold) / count)]
    for number, index in enumerate(folds):
        # The count is dealt out over the folds in turn.
        share = len(range(number, count, len(folds)))
        explainer = Explainer(db, model, read_fold(db, model, index), toward)
        lines = timelines(db, model.study.name, by_fold[index], features_read(explainer.fold.ensemble))
        scored = [segment for segment in cut(lines, model.target, model.segment_windows) if segment.scored]
        picked = _evenly([segment for segment in scored if not explainer.goal.reached(segment.outcome)], share)
        if picked:
            yield from ((explainer, search) for search in explainer.searches(tensors(lines, picked)))


def _evenly(segments: list[Segment], count: int) -> list[Segment]:
    if len(segments) <= count:
        return segments
    return [segments[number * len(segments) // count] for number in range(count)]


def _plausibility(db: Database, model: Model) -> Plausibility:
    final = read_fold(db, model, len(model.folds) - 1)
    numbers = [feature for feature in features_read(final.ensemble) if feature.kind == "number"]
    lines = timelines(db, model.study.name, model.learned_from(db), numbers)
    return Plausibility(tensors(lines, cut(lines, None, model.segment_windows)))


def _attempt(
    explainer: Explainer, search: Search, method: str, plausibility: Plausibility
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The figures of a method's first suggestion for one segment, and that suggestion's rows."""
    began = time.perf_counter()
    suggestions = METHODS[method](search)
    figures = {"method": method, "seconds": time.perf_counter() - began, "found": bool(suggestions)}
    if not suggestions:
        return figures, []
    suggestion = suggestions[0]
    rows = explainer.rows([(search, [suggestion])], method)
    figures |= {
        "helps": rows[0]["helps"],
        "reaches": rows[0]["reaches"],
        "gain": explainer.goal.sign * (rows[0]["after"] - rows[0]["before"]),
        "size": len(rows),
        "plausibility": np.mean([plausibility(search.trial.states, edit) for edit in suggestion.edits]),
    }
    if suggestion.iterations:
        figures |= _of_algorithm_2(search, suggestion.iterations, rows[0])
    return figures, rows


def _of_algorithm_2(search: Search, iterations: int, row: dict[str, Any]) -> dict[str, Any]:
    trial = search.trial
    example = search.examples[iterations - 1][0]
    lead = trial.gains(trial.ensemble.scores(example.graph, trial.goal.target)).mean().item()
    if row["change"] != "voice":
        return {"iterations": iterations, "delta": lead, "kind": "link"}
    # A class's position has one binary digit for each of the three thresholds.
    thresholds_crossed = (CLASSES.index(row["behavior_from"]) ^ CLASSES.index(row["behavior_to"])).bit_count()
    return {"iterations": iterations, "delta": lead, "kind": "behavior", "class_distance": thresholds_crossed}


def _curve(search: Search, method: str) -> list[dict[str, Any]]:
    """The gain once each share of the states has been changed."""
    trial = search.trial
    states = int(trial.states.present.sum())
    path = islice(greedy.path(trial, _CURVES[method](search)), round(_SHARES[-1] * states))
    after_edits = [trial, *(edited for _, edited in path)]
    points = []
    for share in _SHARES:
        edited = after_edits[min(round(share * states), len(after_edits) - 1)]
        gain = trial.gains(edited.scores[:, None]).mean().item()
        points.append({"method": method, "changed": share, "gain": gain, "reached": float(edited.reached)})
    return points


def _by_method(attempts: pd.DataFrame) -> pd.DataFrame:
    """A segment with no suggestion counts as no help, and is left out of the size and plausibility."""
    filled = attempts.assign(**{name: attempts[name].astype(float).fillna(0) for name in ("helps", "reaches", "gain")})
    means = {name: (name, "mean") for name in ("found", "helps", "reaches", "gain", "size", "plausibility", "seconds")}
    by_method = filled.groupby("method", sort=False).agg(segments=("found", "size"), **means)
    return by_method.reset_index().rename(columns={"reaches": "validity"})


def _by_gain(attempts: pd.DataFrame, model: Model) -> pd.DataFrame:
    """Δ is in whole ratings on a scale, and otherwise in quarters of its cases."""
    of_examples = attempts.dropna(subset="delta")
    delta = of_examples["delta"]
    if model.target.scale or len(delta) < 4:
        # Adding zero turns -0 into 0.
        delta = delta.round(0 if model.target.scale else 2) + 0
    else:
        quarter = pd.qcut(delta.rank(method="first"), 4)
        delta = delta.groupby(quarter).transform("mean")
    means = {name: (name, "mean") for name in ("iterations", "class_distance")}
    by_gain = of_examples.assign(delta=delta).groupby(["kind", "delta"]).agg(segments=("found", "size"), **means)
    return by_gain.reset_index()
