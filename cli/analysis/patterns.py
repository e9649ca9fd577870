"""teamdb patterns"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

import teamdb
from teamdb.behaviors import CLASSES, as_measured
from teamdb.cli.terminal.options import Format, Full, RowFormat, Study, Teams
from teamdb.cli.terminal.output import View, print_result, readable, with_clock_times
from teamdb.cli.terminal.parameters import Parameters, parsed, seconds
from teamdb.errors import some
from teamdb.patterns.library import Pattern, find_pattern
from teamdb.reports.rendering.contrasts import measure_label, verdict
from teamdb.reports.rendering.words import counted, spaced

if TYPE_CHECKING:
    import pandas as pd

_MOST_CONTRASTS = 15


def patterns(
    name: Annotated[str | None, typer.Argument(help="A pattern, or your own .cypher file. None lists them.")] = None,
    study: Study = None,
    recording: Annotated[str | None, typer.Option(help="Only this recording. Default: all.")] = None,
    start: Annotated[str | None, typer.Option(help="Only what begins from this time, as 360 or 6:00.")] = None,
    end: Annotated[str | None, typer.Option(help="Only what begins before this time.")] = None,
    per: Annotated[str | None, typer.Option(help="member or role. Default: the pattern's own.")] = None,
    occurrences: Annotated[bool, typer.Option("--occurrences", help="List each one, with its time and text.")] = False,
    by: Annotated[
        str | None, typer.Option(help="Test which patterns go with this target, beyond length and team size.")
    ] = None,
    teams: Teams = "team",
    parameters: Parameters = None,
    form: Format = RowFormat.TABLE,
    full: Full = False,
) -> None:
    """Find interaction patterns, or with --by, which of them go with a target.

    Example: teamdb patterns transitions --recording simulated-03
    """
    from teamdb import patterns as library

    if by and by.lower() in ("member", "role"):
        per = by.lower()
        by = None
    if name is None and by is None:
        print_result(library.patterns(), _library_view, form, full)
        return
    options = {
        "study": study,
        "recording": recording,
        "start_s": None if start is None else seconds(start),
        "end_s": None if end is None else seconds(end),
        "per": per,
        "occurrences": occurrences or None,
    }
    # These stay a mapping, because -p can name any of them as well as the pattern's own.
    values: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    values |= parsed(parameters)
    if by and values.keys() & {"recording", "start_s", "end_s", "occurrences"}:
        raise teamdb.TeamdbError(
            "--by compares all rated spans, so leave out --recording, --start, --end and --occurrences."
        )
    with teamdb.connect() as db:
        if by:
            print_result(library.contrast(db, by, name, teams=teams, **values), _contrast_view, form, full)
        else:
            pattern = find_pattern(name or "")
            view_of = partial(_pattern_view, pattern, lists_occurrences=bool(values.get("occurrences")))
            print_result(library.pattern(db, name or "", **values), view_of, form, full)


def _library_view(rows: pd.DataFrame) -> View:
    defaults = (" (" + rows["parameters"] + ")").where(rows["parameters"] != "", "")
    table = rows.assign(description=rows["description"] + defaults)[["name", "description"]]
    notes = ["In brackets are a pattern's parameters, with their defaults. Set one with -p NAME VALUE."]
    return View(f"There are {len(rows)} patterns. Run one with teamdb patterns NAME.", table, notes, len(rows))


def _pattern_view(pattern: Pattern, rows: pd.DataFrame, *, lists_occurrences: bool) -> View:
    table = rows.drop(columns=["simulated", "reason"], errors="ignore")
    # A recording that cannot show the pattern has a row with nothing but its name and the reason.
    if "reason" in rows:
        is_blank = table.drop(columns="recording", errors="ignore").isna().all(axis=1)
        table = table[~(is_blank & rows["reason"].notna())]
    if table.empty:
        finding = "there is nothing to show" if len(rows) else "nothing was found"
        return View("\n".join([f"{pattern.name}: {finding}.", *_reasons(rows)]), table)

    table = table.dropna(axis=1, how="all")
    finding = counted(len(table), "occurrence") if lists_occurrences else _finding(pattern, table)
    subject = pattern.name
    if "recording" in table and table["recording"].nunique() > 1:
        subject += f" in {table['recording'].nunique():,} recordings"
    elif "recording" in table and len(table.columns) > 1:
        subject += f" in {table['recording'].iloc[0]}"
        table = table.drop(columns="recording")
    if "member" in table and "role" in table and table["member"].equals(table["role"]):
        table = table.drop(columns="role")
    notes = [note for note in (pattern.description, *_reasons(rows)) if note]
    return View(f"{subject}: {finding}.", with_clock_times(table), notes)


def _finding(pattern: Pattern, table: pd.DataFrame) -> str:
    """What a pattern's rows come to, by its main measure. It singles out no member as the highest or lowest."""
    if pattern.test.startswith("transitions") and "z" in table and table["z"].max() > 0:
        top = table.loc[table["z"].idxmax()]
        return (
            f"furthest above chance is {spaced(top['source'])} → {spaced(top['target'])}, "
            f"{counted(int(top['count']), 'time')} where {top['expected']:,.1f} would be expected (z = {top['z']:.1f})"
        )
    numbers = table.select_dtypes("number")
    measure = next((name for name in (*pattern.compare, "count") if name in numbers), None)
    if measure is None:
        return counted(len(table), "row")
    values = numbers[measure].dropna().astype(float)
    if measure == "count":
        return f"{values.sum():,.0f} in all"
    if values.nunique() == 1:
        return f"{measure} is {readable(values.iloc[0])}"
    lowest, median, highest = map(readable, values.quantile([0, 0.5, 1]))
    return f"{measure} runs from {lowest} to {highest}, with a median of {median}"


def _reasons(rows: pd.DataFrame) -> list[str]:
    """Why values are missing, once for each reason."""
    if "reason" not in rows:
        return []
    sentences = []
    for reason, lacking in rows.groupby("reason", sort=False):
        where = f" for {some(list(lacking['recording'].astype(str).unique()), 3)}" if "recording" in rows else ""
        sentences.append(f"Missing{where}: {reason}.")
    return sentences


def _contrast_view(rows: pd.DataFrame) -> View:
    from teamdb.patterns.contrasts import HIGHER

    answer = verdict(rows)
    if rows.empty:
        return View(answer, rows)
    behavior_names = {name: as_measured(name) for name in CLASSES}
    labels = [measure_label(row.pattern, row.of, row.measure, behavior_names) for row in rows.itertuples()]
    table = rows.assign(measure=labels).round({"d": 2, "low": 2, "high": 2})
    columns = ["measure", "d", "low", "high", "q_value", "found"]
    clearest = table.iloc[0]
    if (rows["group"] == HIGHER).all():
        side = f"where {spaced(clearest['target'])} is higher"
        meaning = f"d is above 0 where more of the measure goes with higher {spaced(clearest['target'])}"
    else:
        columns.insert(0, "group")
        side = f"in {spaced(clearest['group'])}"
        meaning = "d is above 0 where that group has more of the measure than the rest"
    if clearest["found"]:
        direction = "higher" if clearest["mean"] > clearest["rest_mean"] else "lower"
        answer += f" The clearest: {clearest['measure']} is {direction} {side}."
    note = f"{meaning}, and low to high is its 95% interval. These are associations, not causes."
    return View(answer, table[columns].dropna(axis=1, how="all"), [note], most_rows=_MOST_CONTRASTS)
