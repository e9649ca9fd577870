"""Running one pattern."""

from __future__ import annotations

import logging
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from teamdb.errors import TeamdbError
from teamdb.patterns import residuals
from teamdb.patterns.library import Pattern, find_pattern, library
from teamdb.patterns.parameters import checked, lacking
from teamdb.store.reading.catalog import find_study

if TYPE_CHECKING:
    from teamdb.store.database import Database, Row

log = logging.getLogger(__name__)

_COMMON_PARAMETERS = ("study", "recording", "start_s", "end_s", "occurrences")
_PLACE_COLUMNS = ["recording", "start_s", "end_s"]


def patterns() -> pd.DataFrame:
    """List teamdb's patterns.

    Returns:
        A row for each pattern, with what it finds and the defaults of its own parameters.
    """
    return pd.DataFrame(
        {"name": entry.name, "description": entry.description, "parameters": _listed_defaults(entry)}
        for entry in library()
    )


def pattern(
    db: Database,
    name: str | Path,
    *,
    study: str | None = None,
    recording: str | None = None,
    start_s: float | None = None,
    end_s: float | None = None,
    per: str | None = None,
    occurrences: bool = False,
    **parameters: Any,
) -> pd.DataFrame:
    """Run a pattern on a study or on one recording. It cannot change the database.

    Args:
        db: The connection.
        name: One of teamdb's patterns, or a .cypher file.
        study: The study, where the recording leaves that open.
        recording: Only this recording. Default: all of the study's.
        start_s: Only what begins at or after this second of each recording.
        end_s: Only what begins before this second.
        per: "member" or "role", for a pattern whose rows are about people. Default: the pattern's own.
        occurrences: List each occurrence with its time and text, in place of the totals.
        parameters: The pattern's own parameters, which `patterns` lists.
    Returns:
        The pattern's rows. What a source cannot show is null, with the `reason`.
    """
    definition = find_pattern(name)
    searched = find_study(db, study, recording=recording)
    common = {"recording": recording, "start_s": start_s, "end_s": end_s, "per": per, "occurrences": occurrences}
    values = checked(db, definition, searched, parameters | common)
    table = _run(db, definition, values)
    table = _with_reasons(table, lacking(db, definition, values), of_one_recording=bool(recording))
    return table.assign(simulated=True) if searched.simulated else table


def _listed_defaults(definition: Pattern) -> str:
    return ", ".join(
        f"{name}={'null' if default is None else default}"
        for name, default in definition.defaults.items()
        if name not in _COMMON_PARAMETERS
    )


def _run(db: Database, definition: Pattern, values: dict[str, Any]) -> pd.DataFrame:
    columns, cells_by_row = db.rows(definition.text, values)
    rows = [dict(zip(columns, cells, strict=True)) for cells in cells_by_row]
    if not rows and "model" in definition.needs:
        raise TeamdbError(
            f"No segment of {values['recording']} that the model learned from holds {values['start_s']:g} s."
        )
    if values.get("occurrences"):
        return _occurrences(rows, columns)
    if definition.test.startswith("transitions"):
        return residuals.transitions(rows, repeats=_can_repeat(definition, values, rows))
    return pd.DataFrame(rows, columns=[column for column in columns if column != "occurrences"])


def _can_repeat(definition: Pattern, values: dict[str, Any], rows: list[Row]) -> bool:
    """Whether a code could follow itself: as the pattern says, or the user, or else the data."""
    if "without repeats" in definition.test:
        return False
    stated = values.get("repeats")
    does_repeat = any(row["source"] == row["target"] for row in rows)
    if stated is False and does_repeat:
        raise TeamdbError("repeats is false, but a code does follow itself here.")
    if stated is None and values.get("lag") == 1 and rows and not does_repeat:
        log.info("No code follows itself, so that is taken to be impossible. If it is possible, add -p repeats true.")
        return False
    return stated is not False


def _occurrences(rows: list[Row], columns: list[str]) -> pd.DataFrame:
    """A row for each occurrence, in order of time, with its group's labels and without its group's figures."""
    label_columns = [name for name in columns if name != "reason" and any(isinstance(row[name], str) for row in rows)]
    listed = []
    for row in rows:
        labels = {name: row[name] for name in label_columns}
        for occurrence in row["occurrences"]:
            lines = [line for line in occurrence.get("text") or () if line]
            listed.append({**labels, **occurrence, "text": " | ".join(lines) or None})
    all_columns = dict.fromkeys(name for row in listed for name in row)
    details = [name for name in all_columns if name not in (*_PLACE_COLUMNS, "text")]
    table = pd.DataFrame(listed, columns=[*_PLACE_COLUMNS, *details, "text"])
    return table.sort_values(_PLACE_COLUMNS, ignore_index=True)


def _with_reasons(table: pd.DataFrame, reasons: dict[str, str], *, of_one_recording: bool) -> pd.DataFrame:
    """Add a row of nulls for each recording that cannot show the pattern, or in a pooled table for each reason."""
    if not reasons:
        return table
    if "recording" in table:
        null_rows = [{"recording": recording, "reason": reason} for recording, reason in reasons.items()]
    elif of_one_recording:
        null_rows = [{"reason": reason} for reason in reasons.values()]
    else:
        null_rows = [{"reason": _left_out(reason, count)} for reason, count in Counter(reasons.values()).most_common()]
    columns = list(dict.fromkeys([*table.columns, "reason"]))
    # Beside a null, pandas would turn whole numbers into floats.
    nullable_integers = dict.fromkeys(table.select_dtypes("integer"), "Int64")
    return pd.DataFrame([*table.to_dict("records"), *null_rows], columns=columns).astype(nullable_integers)


def _left_out(reason: str, count: int) -> str:
    noun = "recording" if count == 1 else "recordings"
    return f"{count} {noun} left out: {reason}"
