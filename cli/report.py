"""teamdb report"""

from pathlib import Path
from typing import Annotated

import typer

import teamdb
from teamdb.cli.messages import say
from teamdb.cli.options import Model, Study, Teams, Toward


def report(
    recording: Annotated[str | None, typer.Argument(help="The recording. None gives the study's report.")] = None,
    out: Annotated[Path | None, typer.Option(help="The HTML file to write. Default: named after its subject.")] = None,
    target: Annotated[list[str] | None, typer.Option(help="Targets to show. Default: all.")] = None,
    toward: Toward = None,
    model: Model = None,
    study: Study = None,
    teams: Teams = "team",
    class_names: Annotated[
        bool,
        typer.Option("--class-names", help="Call behavior classes by the papers' names, not by what was measured."),
    ] = False,
) -> None:
    """Write a recording's debrief, or a study's pattern report, as one self-contained HTML file.

    Example: teamdb report simulated-03 --out debrief.html
    """
    from teamdb import reports

    if recording is None and (toward or model):
        raise teamdb.TeamdbError("--toward and --model are for a debrief. Name its recording.")
    with teamdb.connect() as db:
        if recording is None:
            page = reports.pattern_report(db, out, study=study, target=target, teams=teams, class_names=class_names)
        else:
            page = reports.debrief(db, recording, out, target=target, toward=toward, model=model, study=study)
    say(f"Wrote {page}")
