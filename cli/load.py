"""teamdb load"""

from pathlib import Path
from typing import Annotated

import typer

import teamdb
from teamdb.cli.messages import say
from teamdb.cli.options import Format, RowFormat
from teamdb.cli.output import print_frame


def load(
    path: Annotated[Path, typer.Argument(help="A study folder, or one transcript.", show_default=False)],
    study: Annotated[str | None, typer.Option(help="The study's name. Default: study.toml's, or that of PATH.")] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a recording even if it loses its ratings, roles or additions.")
    ] = False,
    form: Format = RowFormat.TABLE,
) -> None:
    """Load a study into Neo4j. Loading again replaces only the recordings that have changed.

    Example: teamdb load my-study/
    """
    from teamdb.etl import load

    with teamdb.connect() as db:
        rows = load(db, path, study=study, force=force)
    print_frame(rows, form)
    say(", ".join(f"{count} {status}" for status, count in rows["status"].value_counts().items()) + ".")
