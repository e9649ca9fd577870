"""teamdb export"""

from pathlib import Path
from typing import Annotated

import typer

import teamdb
from teamdb.cli.terminal.options import Study
from teamdb.system.inert import for_terminal


def export(
    out: Annotated[Path | None, typer.Option(help="The folder to write into. Default: STUDY-export.")] = None,
    study: Study = None,
    recording: Annotated[str | None, typer.Option(help="Only this recording. Default: all.")] = None,
    form: Annotated[str, typer.Option("--format", help="csv, parquet, graphml or tensors.")] = "csv",
    action: Annotated[
        str | None, typer.Option(help="The utterance column that is tna's action. Default: the role.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite files of the same names.")] = False,
) -> None:
    """Write a study as tidy tables, as GraphML or as tensors.

    Example: teamdb export --study demo --format parquet
    """
    from teamdb import exchange

    with teamdb.connect() as db:
        files = exchange.export(db, out, study=study, recording=recording, format=form, action=action, force=force)
    print("\n".join(for_terminal(str(file)) for file in files))
