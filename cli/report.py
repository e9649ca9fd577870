"""teamdb report"""

from pathlib import Path
from typing import Annotated

import typer

import teamdb
from teamdb.cli.messages import say
from teamdb.cli.options import Model, Recording, Study, Toward


def report(
    recording: Recording,
    out: Annotated[Path | None, typer.Option(help="The HTML file to write. Default: RECORDING-debrief.html.")] = None,
    target: Annotated[list[str] | None, typer.Option(help="Targets to show. Default: all that have a model.")] = None,
    toward: Toward = None,
    model: Model = None,
    study: Study = None,
) -> None:
    """Write a recording's debrief as one self-contained HTML file.

    Example: teamdb report simulated-03 --out debrief.html
    """
    from teamdb.reports import debrief

    with teamdb.connect() as db:
        say(f"Wrote {debrief(db, recording, out, target=target, toward=toward, model=model, study=study)}")
