"""A pattern's measures in each rated span.

A pattern's rows are told apart by their labels: the text columns, such as a role or a behavior class. Labels that are
people can be compared only where enough teams have them. Otherwise the measure is taken for the whole team.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from teamdb.errors import TeamdbError
from teamdb.evidence.association import MIN_TEAMS
from teamdb.patterns.finding import checked, lacking
from teamdb.patterns.library import Pattern
from teamdb.patterns.spans import RatedSpan
from teamdb.store.reading.catalog import Study

if TYPE_CHECKING:
    from teamdb.store.database import Database

TEAM = "the team"
_NOT_LABELS = ("recording", "reason", "stratum", "source_member", "target_member")

Label = tuple[str, ...]


def measure_spans(
    db: Database, pattern: Pattern, study: Study, spans: Sequence[RatedSpan], parameters: dict[str, Any]
) -> pd.DataFrame:
    """A row for each span, and a column for each (pattern, label, measure)."""
    if not {"recording", "start_s", "end_s"} <= set(pattern.parameters) or "model" in pattern.needs:
        raise TeamdbError(f"{pattern.name} cannot be contrasted: it must measure $recording from $start_s to $end_s.")
    parameters = {"per": "role", **parameters}
    by_member = parameters["per"] == "member"
    if "per" not in pattern.parameters:
        del parameters["per"]
    values = checked(db, pattern, study, parameters)
    cannot_show = lacking(db, pattern, values)
    showing = {number: span for number, span in enumerate(spans) if span.recording.name not in cannot_show}

    found = _rows_by_span(db, pattern, values, showing)
    people = set().union(*(span.cast for span in spans))
    columns = {}
    for label, rows in _by_label(found, people, _comparable(spans, by_member)).items():
        # No row means that it never happened, but only where those that it is about are in the team.
        about = people.intersection(label)
        minutes = pd.Series({number: span.minutes for number, span in showing.items() if about <= span.cast})
        for measure in pattern.compare or found.select_dtypes("number").columns:
            by_span = rows[measure].astype(float).groupby(level=0)
            if measure == "count":
                rate = by_span.sum().reindex(minutes.index, fill_value=0) / minutes
                columns[pattern.name, " > ".join(label), "per_minute"] = rate
            elif TEAM in label and pattern.team_has_largest:
                columns[pattern.name, " > ".join(label), f"largest_{measure}"] = by_span.max()
            else:
                columns[pattern.name, " > ".join(label), measure] = by_span.mean()
    return pd.DataFrame(columns, index=range(len(spans)))


def _rows_by_span(db: Database, pattern: Pattern, values: dict[str, Any], spans: dict[int, RatedSpan]) -> pd.DataFrame:
    """The pattern's rows in every span, with the span's number as their index."""
    places = [
        {"recording": span.recording.name, "start_s": span.start_s, "end_s": span.end_s} for span in spans.values()
    ]
    results = db.each(pattern.text, (values | place for place in places))
    numbers = [number for number, (_, rows) in zip(spans, results, strict=True) for _ in rows]
    column_names = results[0][0] if results else []
    return pd.DataFrame([row for _, rows in results for row in rows], numbers, column_names)


def _comparable(spans: Sequence[RatedSpan], by_member: bool) -> set[str]:
    """The roles, and with `by_member` the names, that enough teams have."""
    held = {(span.team, who) for span in spans for who in (span.cast if by_member else span.roles)}
    return {who for who, teams in Counter(who for _, who in held).items() if teams >= MIN_TEAMS}


def _by_label(found: pd.DataFrame, people: set[str], comparable: set[str]) -> dict[Label, pd.DataFrame]:
    names = [name for name in found if name not in _NOT_LABELS and any(isinstance(cell, str) for cell in found[name])]
    labels = [tuple(cell for cell in row if isinstance(cell, str)) for row in found[names].to_numpy()]
    positions: dict[Label, list[int]] = {}
    has_strangers = False
    for position, label in enumerate(labels):
        if people.intersection(label) <= comparable:
            positions.setdefault(label, []).append(position)
        else:
            has_strangers = True
    if has_strangers:
        for position, label in enumerate(labels):
            of_team = (TEAM, *(part for part in label if part not in people))
            positions.setdefault(of_team, []).append(position)
    return {label: found.iloc[positions[label]] for label in sorted(positions)}
