"""Checking a pattern's parameters, and which recordings cannot show it."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from teamdb.errors import TeamdbError, nearest
from teamdb.patterns.library import Pattern
from teamdb.store.reading.catalog import Study
from teamdb.store.reading.models import find_model

if TYPE_CHECKING:
    from teamdb.store.database import Database

REASONS = {
    "durations": "the source has no durations",
    "overlaps": "the source cannot show overlap",
    "text": "the source has no text",
    "addressees": "the source has no addressees",
    "behaviors": "there are no voice features",
    "leader": "no member is marked as the leader",
}
_NOT_CODES = {"study", "recording", "start_s", "end_s", "text", "teamdb_key", "emobase"}


def checked(db: Database, pattern: Pattern, study: Study, asked: dict[str, Any]) -> dict[str, Any]:
    """All the pattern's parameters. One that it does not take, or of the wrong kind, is refused.

    In `asked`, None stands for the default.
    """
    asked = {name: value for name, value in asked.items() if value is not None}
    # Any pattern can do without its occurrences, even one that cannot list them.
    if not asked.get("occurrences", True):
        del asked["occurrences"]
    for name, value in asked.items():
        _check_name_and_kind(pattern, name, value)
    values = pattern.filled({**asked, "study": study.name})
    _check_ranges(values)
    if values.get("code"):
        values["code"] = _utterance_column(db, study, values.get("recording"), values["code"])
    if "model" in pattern.needs:
        if not values["recording"]:
            raise TeamdbError(f"{pattern.name} needs the moment to start from: give --recording and --start.")
        values["target"] = _trained_target(db, study, values["target"])
    return values


def lacking(db: Database, pattern: Pattern, values: dict[str, Any]) -> dict[str, str]:
    """The recordings whose source cannot show what the pattern needs, each with the reason."""
    needs = [need for need in pattern.needs if need in REASONS]
    if values.get("code"):
        # A coded column takes the place of the words.
        needs = [need for need in needs if need != "text"]
    if not needs:
        return {}
    reasons = {}
    for row in db.read("graph/coverage", study=values["study"], recording=values.get("recording"), windows=False):
        unmet = [need for need in needs if need not in row["shows"]]
        if unmet:
            reasons[row["recording"]] = REASONS[unmet[0]]
    return reasons


def _check_name_and_kind(pattern: Pattern, name: str, value: Any) -> None:
    if name not in pattern.parameters:
        raise TeamdbError(f"The pattern {pattern.name} does not take {name}. {nearest(name, pattern.parameters)}")
    if _is_number(pattern.defaults.get(name)) and not _is_number(value):
        raise TeamdbError(f"{name} must be a number, not {value}.")


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _check_ranges(values: dict[str, Any]) -> None:
    if values.get("per", "role") not in ("member", "role"):
        raise TeamdbError(f"per is member or role, not {values['per']}.")
    if values.get("start_s", 0) >= values.get("end_s", math.inf):
        raise TeamdbError("The span ends before it starts.")
    lag = values.get("lag", 1)
    if not isinstance(lag, int) or lag < 1:
        raise TeamdbError("lag must be a whole number of at least 1.")


def _utterance_column(db: Database, study: Study, recording: str | None, code: str) -> str:
    """The stored name of a transcript's column, which the user may spell as its header does."""
    columns = {row["name"] for row in db.read("graph/utterance-properties", study=study.name, recording=recording)}
    for spelling in (code, str(code).strip().casefold().replace(" ", "_")):
        if spelling in columns:
            return spelling
    raise TeamdbError(
        f"No utterance has the column {code}. Name one with -p code. {nearest(str(code), columns - _NOT_CODES)}"
    )


def _trained_target(db: Database, study: Study, target: str | None) -> str | None:
    """The target whose model is read. None leaves the choice among a study's trained targets to the pattern."""
    if target or len(study.targets) == 1 or not db.read("learn/models", study=study.name):
        return find_model(db, study, target, None).target.name
    return target
