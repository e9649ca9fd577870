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
from teamdb.patterns.library import Pattern
from teamdb.patterns.parameters import checked, lacking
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

    table = _rows_by_span(db, pattern, values, showing)
    measures = pattern.compare or table.select_dtypes("number").columns
    people = set().union(*(span.cast for span in spans))
    columns = {}
    for label, rows in _by_label(table, people, _comparable(spans, by_member)).items():
        # No row means that it never happened, but only where those that it is about are in the team.
        about = people.intersection(label)
        minutes = pd.Series({number: span.minutes for number, span in showing.items() if about <= span.cast})
        take_largest = TEAM in label and pattern.team_has_largest
        for measure in measures:
            name, by_span = _summarized(rows[measure], minutes, take_largest=take_largest)
            columns[pattern.name, " > ".join(label), name] = by_span
    return pd.DataFrame(columns, index=range(len(spans)))


def _summarized(measure: pd.Series, minutes: pd.Series, *, take_largest: bool) -> tuple[str, pd.Series]:
    """One value for each span from its rows, and what that value is called."""
    by_span = measure.astype(float).groupby(level=0)
    if measure.name == "count":
        return "per_minute", by_span.sum().reindex(minutes.index, fill_value=0) / minutes
    if take_largest:
        return f"largest_{measure.name}", by_span.max()
    return str(measure.name), by_span.mean()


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
    team_has = {(span.team, who) for span in spans for who in (span.cast if by_member else span.roles)}
    return {who for who, teams in Counter(who for _, who in team_has).items() if teams >= MIN_TEAMS}


def _by_label(table: pd.DataFrame, people: set[str], comparable: set[str]) -> dict[Label, pd.DataFrame]:
    """The rows of each label that can be compared. If any cannot, all rows also count for the whole team."""
    names = [name for name in table if name not in _NOT_LABELS and any(isinstance(cell, str) for cell in table[name])]
    labels = [tuple(cell for cell in row if isinstance(cell, str)) for row in table[names].to_numpy()]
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
    return {label: table.iloc[positions[label]] for label in sorted(positions)}
