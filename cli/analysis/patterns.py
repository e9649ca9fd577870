"""teamdb patterns"""

from typing import Annotated, Any

import typer

import teamdb
from teamdb.cli.terminal.options import Format, RowFormat, Study, Teams
from teamdb.cli.terminal.output import print_frame
from teamdb.cli.terminal.parameters import Parameters, parsed, seconds


def patterns(
    name: Annotated[str | None, typer.Argument(help="A pattern, or your own .cypher file. None lists them.")] = None,
    study: Study = None,
    recording: Annotated[str | None, typer.Option(help="Only this recording.")] = None,
    start: Annotated[str | None, typer.Option(help="Only what begins from this time, as 360 or 6:00.")] = None,
    end: Annotated[str | None, typer.Option(help="Only what begins before this time.")] = None,
    per: Annotated[str | None, typer.Option(help="member or role.")] = None,
    occurrences: Annotated[bool, typer.Option("--occurrences", help="List each one, with its time and text.")] = False,
    by: Annotated[
        str | None, typer.Option(help="Test which patterns go with this target, beyond length and team size.")
    ] = None,
    teams: Teams = "team",
    parameters: Parameters = None,
    form: Format = RowFormat.TABLE,
) -> None:
    """Find interaction patterns, or with --by, which of them go with a target.

    Example: teamdb patterns transitions --recording simulated-03
    """
    from teamdb import patterns as library

    if by and by.lower() in ("member", "role"):
        per, by = by.lower(), None
    if name is None and by is None:
        print_frame(library.patterns(), form)
        return
    given = {"study": study, "recording": recording, "start_s": seconds(start), "end_s": seconds(end), "per": per}
    values: dict[str, Any] = {
        key: value for key, value in {**given, "occurrences": occurrences or None}.items() if value is not None
    }
    values |= parsed(parameters)
    if by and values.keys() & {"recording", "start_s", "end_s", "occurrences"}:
        raise teamdb.TeamdbError(
            "--by compares all rated spans, so leave out --recording, --start, --end and --occurrences."
        )
    with teamdb.connect() as db:
        rows = (
            library.contrast(db, by, name, teams=teams, **values) if by else library.pattern(db, name or "", **values)
        )
    print_frame(rows, form)
