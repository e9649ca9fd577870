"""Running one pattern."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from teamdb.errors import TeamdbError, nearest
from teamdb.patterns import residuals
from teamdb.patterns.library import Pattern, find_pattern, library
from teamdb.store.reading.catalog import Study, find_study
from teamdb.store.reading.models import find_model

if TYPE_CHECKING:
    from teamdb.store.database import Database, Row

log = logging.getLogger(__name__)

REASONS = {
    "durations": "the source has no durations",
    "overlaps": "the source cannot show overlap",
    "text": "the source has no text",
    "addressees": "the source has no addressees",
    "behaviors": "there are no voice features",
    "leader": "no member is marked as the leader",
}
_COMMON = ("study", "recording", "start_s", "end_s", "occurrences")


def patterns() -> pd.DataFrame:
    """teamdb's patterns, with the defaults of their own parameters."""
    return pd.DataFrame(
        {
            "name": found.name,
            "description": found.description,
            "parameters": ", ".join(
                f"{k}={'null' if v is None else v}" for k, v in found.defaults.items() if k not in _COMMON
            ),
        }
        for found in library()
    )


def pattern(
    db: Database, name: str | Path, *, study: str | None = None, recording: str | None = None, **parameters: Any
) -> pd.DataFrame:
    """Run one of teamdb's patterns, or a .cypher file, on a study or one recording. It cannot change the database.

    `start_s` and `end_s` limit it to what begins in that span, `per` is "member" or "role", and `occurrences=True`
    lists each occurrence with its time and text. Further keywords are the pattern's own parameters. What a source
    cannot show is null, with the `reason`.
    """
    found, where = find_pattern(name), find_study(db, study, recording=recording)
    values = checked(db, found, where, {**parameters, "recording": recording})
    columns, cells = db.rows(found.text, values)
    rows = [dict(zip(columns, own, strict=True)) for own in cells]
    if not rows and "model" in found.needs:
        raise TeamdbError(f"No segment of {recording} that the model learned from holds {values['start_s']:g} s.")
    if values.get("occurrences"):
        table = _occurrences(rows, columns)
    elif found.test.startswith("transitions"):
        table = residuals.transitions(rows, repeats=_can_repeat(found, values, rows))
    else:
        table = pd.DataFrame(rows, columns=[column for column in columns if column != "occurrences"])
    table = _with_reasons(table, lacking(db, found, values), values)
    return table.assign(simulated=True) if where.simulated else table


def checked(db: Database, found: Pattern, study: Study, given: dict[str, Any]) -> dict[str, Any]:
    """All the pattern's parameters. One that it does not take, or of the wrong kind, is refused."""
    given = {
        name: value for name, value in given.items() if value is not None and (name, value) != ("occurrences", False)
    }
    for name, value in given.items():
        if name not in found.parameters:
            raise TeamdbError(f"The pattern {found.name} does not take {name}. {nearest(name, found.parameters)}")
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        if type(found.defaults.get(name)) in (int, float) and not is_number:
            raise TeamdbError(f"{name} must be a number, not {value}.")
    values = found.filled({**given, "study": study.name})
    if values.get("per", "role") not in ("member", "role"):
        raise TeamdbError(f"per is member or role, not {values['per']}.")
    if values.get("start_s", 0) >= values.get("end_s", float("inf")):
        raise TeamdbError("The span ends before it starts.")
    if not isinstance(values.get("lag", 1), int) or values.get("lag", 1) < 1:
        raise TeamdbError("lag must be a whole number of at least 1.")
    if code := values.get("code"):
        held = db.read("graph/utterance-properties", study=study.name, recording=values.get("recording"))
        known = {row["name"] for row in held}
        values["code"] = code if code in known else str(code).strip().casefold().replace(" ", "_")
        if values["code"] not in known:
            codes = known - {"study", "recording", "start_s", "end_s", "text", "teamdb_key", "emobase"}
            raise TeamdbError(f"No utterance has the column {code}. Name one with -p code. {nearest(str(code), codes)}")
    if "model" in found.needs:
        if not values["recording"]:
            raise TeamdbError(f"{found.name} needs the moment to start from: give --recording and --start.")
        if values["target"] or len(study.targets) == 1 or not db.read("learn/models", study=study.name):
            values["target"] = find_model(db, study, values["target"], None).target.name
    return values


def lacking(db: Database, found: Pattern, values: dict[str, Any]) -> dict[str, str]:
    """The recordings whose source cannot show what the pattern needs, each with the reason."""
    needs = [need for need in found.needs if need in REASONS and not (need == "text" and values.get("code"))]
    where = {"study": values["study"], "recording": values.get("recording"), "windows": False}
    missing = (
        (row["recording"], [need for need in needs if need not in row["shows"]])
        for row in (db.read("graph/coverage", **where) if needs else ())
    )
    return {recording: REASONS[own[0]] for recording, own in missing if own}


def _can_repeat(found: Pattern, values: dict[str, Any], rows: list[Row]) -> bool:
    if "without repeats" in found.test:
        return False
    repeated = any(row["source"] == row["target"] for row in rows)
    if values.get("repeats") is False and repeated:
        raise TeamdbError("repeats is false, but a code does follow itself here.")
    if values.get("repeats") is None and values.get("lag") == 1 and rows and not repeated:
        log.info("No code follows itself, so that is taken to be impossible. If it is possible, add -p repeats true.")
        return False
    return values.get("repeats") is not False


def _occurrences(rows: list[Row], columns: list[str]) -> pd.DataFrame:
    """A row for each occurrence, in order of time, with its group's labels and without its group's figures."""
    labels = [name for name in columns if name != "reason" and any(isinstance(row[name], str) for row in rows)]
    listed = [
        {
            **{name: row[name] for name in labels},
            **found,
            "text": " | ".join(filter(None, found.get("text") or ())) or None,
        }
        for row in rows
        for found in row["occurrences"]
    ]
    first = ["recording", "start_s", "end_s"]
    rest = [name for name in dict.fromkeys(name for row in listed for name in row) if name not in (*first, "text")]
    return pd.DataFrame(listed, columns=[*first, *rest, "text"]).sort_values(first, ignore_index=True)


def _with_reasons(table: pd.DataFrame, reasons: dict[str, str], values: dict[str, Any]) -> pd.DataFrame:
    """Add a row of nulls for each recording that cannot show the pattern, or in a pooled table for each reason."""
    if "recording" in table:
        nulls = [{"recording": recording, "reason": reason} for recording, reason in reasons.items()]
    else:
        counts = pd.Series(list(reasons.values()), dtype=object).value_counts()
        nulls = [
            {"reason": why if values.get("recording") else f"{count} recording{'s' * (count > 1)} left out: {why}"}
            for why, count in counts.items()
        ]
    if not nulls:
        return table
    whole = dict.fromkeys(table.select_dtypes("integer"), "Int64")
    columns = list(dict.fromkeys([*table.columns, "reason"]))
    return pd.DataFrame([*table.to_dict("records"), *nulls], columns=columns).astype(whole)
