"""teamdb query"""

from pathlib import Path
from typing import Annotated

import typer

import teamdb
from teamdb.cli.terminal.options import Format, RowFormat
from teamdb.cli.terminal.output import print_rows
from teamdb.cli.terminal.parameters import Parameters, parsed
from teamdb.patterns.library import find_pattern
from teamdb.reports.rendering.words import counted


def query(
    cypher: Annotated[str | None, typer.Argument(help="The query.", show_default=False)] = None,
    file: Annotated[
        Path | None, typer.Option("--file", help="Read the query, and any defaults, from this file.")
    ] = None,
    parameters: Parameters = None,
    write: Annotated[bool, typer.Option("--write", help="Let the query change the database.")] = False,
    timeout: Annotated[float, typer.Option(min=0, help="Stop the query after this many seconds; 0 for never.")] = 300,
    form: Format = RowFormat.TABLE,
) -> None:
    """Run Cypher. It is read-only unless --write is given.

    Example: teamdb query 'MATCH (m:Member {study: $study}) RETURN m.role, count(*)' -p study demo
    """
    if (cypher is None) == (file is None):
        raise teamdb.TeamdbError("Give either a query or --file.")
    values = parsed(parameters)
    if file:
        pattern = find_pattern(file)
        cypher = pattern.text
        values = pattern.filled(values)
    with teamdb.connect() as db:
        columns, rows = db.rows(cypher or "", values, write=write, timeout_s=timeout)
    if form != RowFormat.TABLE:
        print_rows(columns, rows, form)
    elif rows:
        print(f"The query returned {counted(len(rows), 'row')}.\n")
        print_rows(columns, rows, form)
    else:
        print("The query ran, and returned no rows.")
