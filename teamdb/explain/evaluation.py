"""The papers' figures for the counterfactual methods, over a whole study."""

from __future__ import annotations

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
from teamdb.explain.editing.search import Search, Suggestion
from teamdb.explain.explainer import METHODS, Explainer, method_name
from teamdb.explain.methods import greedy
from teamdb.explain.plausibility import Plausibility
from teamdb.explain.suggestions import Toward, table
from teamdb.learn.materialize import cut, tensors
from teamdb.learn.prediction import features_read
from teamdb.learn.stored_folds import read_fold
from teamdb.names import listed
from teamdb.store.reading.catalog import find_study
from teamdb.store.reading.models import Model, find_model
from teamdb.store.reading.timelines import timelines
from teamdb.system.progress import Progress

if TYPE_CHECKING:
    from teamdb.store.database import Database

_SHARES = (0.0, 0.01, 0.02, 0.05, 0.1, 0.15)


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
    """Run each method (default: all that apply) on up to `segments` rated segments that fall short, evenly spread
    over the study. Each is explained by the models that never saw its team. No suggestion is stored."""
    stored = find_model(db, find_study(db, study, target=target), target, model)
    found, names = list(sample(db, stored, listed(toward), segments)), list(map(method_name, listed(method)))
    if not found:
        raise TeamdbError(f"No rated segment falls short of the wanted {stored.target.name}.")
    has_voice = all(search.has_voices for _, search in found)
    names = names or [name for name in METHODS if has_voice or name != "behavior"]
    plausibility, progress = _plausibility(db, stored), Progress("Evaluating", len(found))
    records, rows, curves = [], [], []
    for explainer, search in found:
        for name in names:
            began = time.perf_counter()
            first = METHODS[name](search)[:1]
            record = {"method": name, "seconds": time.perf_counter() - began, "found": bool(first)}
            own = explainer.rows([(search, first)], name)
            records.append(record | (_measured(explainer, search, first[0], own, plausibility) if first else {}))
            rows += own
        curves += [point for name in ("topology", "behavior") if name in names for point in _curve(search, name)]
        progress.advance()
    columns = ["method", "seconds", "found", "helps", "reaches", "gain", "size", "plausibility", "kind", "delta"]
    each = pd.DataFrame(records, columns=[*columns, "iterations", "class_distance"])
    curve = pd.DataFrame(curves, columns=["method", "changed", "gain", "reached"])
    tables = _by_method(each), _by_gain(each, stored), curve.groupby(["method", "changed"]).mean().reset_index()
    return Evaluation(*(one.assign(**stored.labels()) for one in tables), table(rows, stored))  # type: ignore[call-arg]


def sample(db: Database, model: Model, toward: list[str], count: int) -> Iterator[tuple[Explainer, Search]]:
    """Up to `count` of the rated segments that fall short, ready to be searched."""
    by_fold = defaultdict(list)
    for recording in model.learned_from(db):
        by_fold[model.fold_for(recording)].append(recording)
    folds = sorted(by_fold)[:: -(-len(by_fold) // count)]
    for number, index in enumerate(folds):
        explainer, share = (
            Explainer(db, model, read_fold(db, model, index), toward),
            len(range(number, count, len(folds))),
        )
        lines = timelines(db, model.study.name, by_fold[index], features_read(explainer.fold.ensemble))
        short = [
            s
            for s in cut(lines, model.target, model.segment_windows)
            if s.scored and not explainer.goal.reached(s.outcome)
        ]
        if picked := [short[at * len(short) // share] for at in range(share)] if len(short) > share else short:
            yield from ((explainer, search) for search in explainer.searches(tensors(lines, picked)))


def _plausibility(db: Database, model: Model) -> Plausibility:
    features = features_read(read_fold(db, model, len(model.folds) - 1).ensemble)
    lines = timelines(db, model.study.name, model.learned_from(db), [f for f in features if f.kind == "number"])
    return Plausibility(tensors(lines, cut(lines, None, model.segment_windows)))


def _measured(
    explainer: Explainer, search: Search, suggestion: Suggestion, rows: list[dict[str, Any]], plausibility: Plausibility
) -> dict[str, Any]:
    trial, goal, row, edit = search.trial, explainer.goal, rows[0], suggestion.edits[0]
    measured = {
        "helps": row["helps"],
        "reaches": row["reaches"],
        "gain": goal.sign * (row["after"] - row["before"]),
        "size": len(rows),
        "plausibility": np.mean([plausibility(trial.states, one) for one in suggestion.edits]),
    }
    if suggestion.iterations:
        better = trial.ensemble.scores(search.examples[suggestion.iterations - 1][0].graph, goal.target)
        measured |= {"iterations": suggestion.iterations, "delta": trial.gains(better).mean().item()}
        measured["kind"] = "behavior" if edit.change == "voice" else "link"
        if edit.change == "voice":
            measured["class_distance"] = (
                CLASSES.index(row["behavior_from"]) ^ CLASSES.index(row["behavior_to"])
            ).bit_count()
    return measured


def _curve(search: Search, method: str) -> Iterator[dict[str, Any]]:
    trial, states = search.trial, int(search.trial.states.present.sum())
    edits = greedy.link_edits(search) if method == "topology" else greedy.behavior_edits(search)
    steps = [trial, *(edited for _, edited in islice(greedy.path(trial, edits), round(_SHARES[-1] * states)))]
    for share in _SHARES:
        edited = steps[min(round(share * states), len(steps) - 1)]
        gain = trial.gains(edited.scores[:, None]).mean().item()
        yield {"method": method, "changed": share, "gain": gain, "reached": float(edited.reached)}


def _by_method(each: pd.DataFrame) -> pd.DataFrame:
    """A segment with no suggestion counts as no help, and is left out of the size and plausibility."""
    each = each.assign(**{name: each[name].astype(float).fillna(0) for name in ("helps", "reaches", "gain")})
    means = {name: (name, "mean") for name in ("found", "helps", "reaches", "gain", "size", "plausibility", "seconds")}
    return (
        each.groupby("method", sort=False)
        .agg(segments=("found", "size"), **means)
        .reset_index()
        .rename(columns={"reaches": "validity"})
    )


def _by_gain(each: pd.DataFrame, model: Model) -> pd.DataFrame:
    """Δ is in whole ratings on a scale, and otherwise in quarters of its cases."""
    own = each.dropna(subset="delta")
    if model.target.scale or len(own) < 4:
        delta = own["delta"].round(0 if model.target.scale else 2) + 0
    else:
        delta = own["delta"].groupby(pd.qcut(own["delta"].rank(method="first"), 4)).transform("mean")
    means = {name: (name, "mean") for name in ("iterations", "class_distance")}
    return own.assign(delta=delta).groupby(["kind", "delta"]).agg(segments=("found", "size"), **means).reset_index()
