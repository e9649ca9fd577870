"""Which patterns go with a target: each pattern is measured in each rated span, and the spans are compared."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from teamdb.errors import TeamdbError
from teamdb.patterns.effects import MIN_TEAMS, effects
from teamdb.patterns.finding import checked, lacking
from teamdb.patterns.library import Pattern, find_pattern
from teamdb.segments import segments
from teamdb.store.catalog import Study, find_study
from teamdb.store.teams import teams_of
from teamdb.store.timelines import recordings
from teamdb.targets import Outcome, Target

if TYPE_CHECKING:
    from teamdb.store.database import Database

# Each further measure makes the false-discovery correction stricter, so patterns with very many rows are left to be
# asked for by name.
DEFAULT_PATTERNS = (
    *("talk-share", "balance", "transitions", "participation-shifts", "response-latency", "takeovers", "backchannels"),
    *("long-silences", "monologues", "unanswered-questions", "closed-loops", "behavior-profile"),
)
COLUMNS = [
    *("target", "group", "pattern", "of", "measure", "mean", "rest_mean", "d", "low", "high"),
    *("p_value", "q_value", "found", "teams", "spans"),
]
_NOT_LABELS = ("recording", "reason", "stratum", "source_member", "target_member")


@dataclass(frozen=True)
class RatedSpan:
    recording: str
    start_s: float
    end_s: float
    team: str
    outcome: Outcome
    cast: frozenset[str]  # the names and roles of its members


def contrast(
    db: Database,
    target: str | Sequence[str],
    name: str | Path | None = None,
    *,
    study: str | None = None,
    teams: str = "team",
    **parameters: Any,
) -> pd.DataFrame:
    """Compare a pattern (default: the usual ones) between high and low rated spans, or each class and the rest.

    Counts become rates for each minute. `d` is the effect size, `low` to `high` its team-level 95% interval, and
    `found` says whether it passes a permutation test of whole teams at a false-discovery rate of 5% for that target.
    """
    # Not `listed`: the pattern report passes whole names, which may hold a comma.
    names = [target] if isinstance(target, str) else list(target)
    where = find_study(db, study, target=names)
    given = {key: value for key, value in parameters.items() if value is not None}
    chosen = [find_pattern(name)] if name else list(map(find_pattern, DEFAULT_PATTERNS))
    if not name and (own := given.keys() - {"per"}):
        raise TeamdbError(f"Name the pattern that {', '.join(sorted(own))} is for.")
    measured: dict[tuple, pd.DataFrame] = {}
    tables = []
    for known in map(where.target, names):
        spans = rated_spans(db, where, known, teams)
        # Targets that were rated on the same spans share their measurements.
        key = tuple((span.recording, span.start_s, span.end_s) for span in spans)
        if key not in measured:
            measured[key] = pd.concat([_measures(db, found, where, spans, given) for found in chosen], axis=1)
        tables.append(_compare(known, spans, measured[key]))
    table = pd.concat(tables, ignore_index=True)
    return table.assign(simulated=True) if where.simulated else table


def rated_spans(db: Database, study: Study, target: Target, teams: str) -> list[RatedSpan]:
    rated = [recording for recording in recordings(db, study.name) if recording.rated(target)]
    target, team = target.fitted([recording.duration_s for recording in rated]), teams_of(rated, teams)
    if len(set(team.values())) < MIN_TEAMS:
        raise TeamdbError(
            f"A contrast needs {target.name} for at least {MIN_TEAMS} teams, not {len(set(team.values()))}."
        )
    observed = {
        row["recording"]: row["observed"]
        for row in db.read("graph/coverage", study=study.name, recording=None, windows=True)
    }
    spans = []
    for r in rated:
        cast = frozenset(member[key] for member in r.members for key in ("name", "role") if member[key])
        for span in segments(r.name, observed[r.name], r.rated(target), target, r.window_s, r.windows):
            if span.outcome is not None:
                times = span.t * r.window_s, (span.t + span.windows) * r.window_s
                spans.append(RatedSpan(r.name, *times, team[r.name], span.outcome, cast))
    return spans


def _measures(
    db: Database, found: Pattern, study: Study, spans: list[RatedSpan], given: dict[str, Any]
) -> pd.DataFrame:
    """A row for each span, and a column for each (pattern, labels, measure)."""
    if not {"recording", "start_s", "end_s"} <= set(found.parameters) or "model" in found.needs:
        raise TeamdbError(f"{found.name} cannot be contrasted: it must measure $recording from $start_s to $end_s.")
    given = {"per": "role", **given}
    values = checked(db, found, study, {k: v for k, v in given.items() if k != "per" or k in found.parameters})
    unmeasured = lacking(db, found, values)
    shown = [at for at, span in enumerate(spans) if span.recording not in unmeasured]
    cases = (
        {**values, "recording": s.recording, "start_s": s.start_s, "end_s": s.end_s}
        for s in map(spans.__getitem__, shown)
    )
    results = db.each(found.text, cases)
    cells = [[at, *row] for at, (_, own) in zip(shown, results, strict=True) for row in own]
    rows = pd.DataFrame(cells, columns=["span", *results[0][0]]) if cells else pd.DataFrame()
    labels = [name for name in rows if name not in _NOT_LABELS and any(isinstance(v, str) for v in rows[name])]
    of = pd.Series([tuple(label for label in own if isinstance(label, str)) for own in rows[labels].to_numpy()])
    everyone, columns = frozenset().union(*(span.cast for span in spans)), {}
    for label, own in rows.groupby(of) if cells else ():
        for measure in found.compare or rows.select_dtypes("number").columns.drop("span"):
            by_span = own[measure].astype(float).groupby(own["span"])
            if measure != "count":
                columns[found.name, " > ".join(label), measure] = by_span.mean()
                continue
            # No row means that it never happened, but only where those that it is about are in the team.
            minutes = {
                at: (spans[at].end_s - spans[at].start_s) / 60
                for at in shown
                if everyone & set(label) <= spans[at].cast
            }
            columns[found.name, " > ".join(label), "per_minute"] = by_span.sum().reindex(
                list(minutes), fill_value=0
            ) / pd.Series(minutes)
    return pd.DataFrame(columns, index=range(len(spans)))


def _compare(target: Target, spans: list[RatedSpan], measured: pd.DataFrame) -> pd.DataFrame:
    outcomes = np.array([span.outcome for span in spans])
    levels = np.unique(outcomes)
    if len(levels) < 2:
        raise TeamdbError(f"Every span has the same {target.name}, so there is nothing to contrast.")
    if target.classes:
        classes = [name for name in target.classes if name in levels]
        groups = {name: outcomes == name for name in classes[-1 if len(classes) == 2 else 0 :]}
    else:
        cut = min(levels[1:], key=lambda level: abs((outcomes >= level).mean() - 0.5))
        groups = {f"{cut:g} or more": outcomes >= cut}
    teams, recording_names = (np.array([getattr(span, unit) for span in spans]) for unit in ("team", "recording"))
    found = effects(measured.to_numpy(float), np.array(list(groups.values())), teams, recording_names)
    described = pd.DataFrame([measured.columns[at] for at in found["measure"]], columns=["pattern", "of", "measure"])
    table = found.assign(target=target.name, group=np.array(list(groups))[found["group"]], **described)
    order = np.lexsort([-table["d"].abs().fillna(0), table["q_value"]])
    return table.iloc[order][COLUMNS]
