"""teamdb report"""

from pathlib import Path
from typing import Annotated

import typer

import teamdb
from teamdb.cli.terminal.messages import say
from teamdb.cli.terminal.options import Model, Study, Teams, Toward
from teamdb.cli.terminal.parameters import seconds


def report(
    recording: Annotated[str | None, typer.Argument(help="The recording. None gives the study's report.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="The HTML file, or with --all the folder. Default: named after what it shows.")
    ] = None,
    target: Annotated[list[str] | None, typer.Option(help="Targets to show. Default: all.")] = None,
    toward: Toward = None,
    model: Model = None,
    study: Study = None,
    every: Annotated[bool, typer.Option("--all", help="A debrief for each recording, with an index.")] = False,
    anonymize: Annotated[bool, typer.Option("--anonymize", help="Show the team by role, without its words.")] = False,
    no_quotes: Annotated[bool, typer.Option("--no-quotes", help="Leave out what was said.")] = False,
    audio: Annotated[Path | None, typer.Option(help="The recording's sound, to put each moment's in the page.")] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="TIME", help="Show only the moments at these times.")
    ] = None,
    drop: Annotated[list[str] | None, typer.Option(metavar="TIME", help="Leave out the moment at this time.")] = None,
    note: Annotated[
        list[tuple[str, str]] | None,
        typer.Option(metavar="TIME TEXT", help="Annotate the moment at this time, or add one there."),
    ] = None,
    templates: Annotated[Path | None, typer.Option(help="A folder of templates that replace the debrief's.")] = None,
    teams: Teams = "team",
    class_names: Annotated[
        bool,
        typer.Option("--class-names", help="Call behavior classes by the papers' names, not by what was measured."),
    ] = False,
) -> None:
    """Write a recording's debrief, or a study's pattern report, as one self-contained HTML file.

    Example: teamdb report simulated-03 --out debrief.html
    """
    from teamdb import etl, reports
    from teamdb.reports.rendering.pages import check_folder_path, check_page_path

    if recording and every:
        raise teamdb.TeamdbError("Name a recording or use --all, and not both.")
    if not recording and (audio or keep or drop or note):
        raise teamdb.TeamdbError("--audio, --keep, --drop and --note are for one debrief. Name its recording.")
    if not (recording or every) and (toward or model or anonymize or no_quotes or templates):
        raise teamdb.TeamdbError("These options are for a debrief. Name its recording, or use --all.")
    if every:
        check_folder_path(out)
    else:
        check_page_path(out)
    with teamdb.connect() as db:
        if recording:
            page = reports.debrief(
                db,
                recording,
                out,
                study=study,
                target=target,
                toward=toward,
                model=model,
                anonymize=anonymize,
                quotes=not no_quotes,
                templates=templates,
                audio=etl.audio_clips(audio) if audio else None,
                keep=[seconds(time) for time in keep or ()],
                drop=[seconds(time) for time in drop or ()],
                notes={seconds(time): text for time, text in note or ()},
            )
        elif every:
            page = reports.debrief_all(
                db,
                out,
                study=study,
                target=target,
                toward=toward,
                model=model,
                anonymize=anonymize,
                quotes=not no_quotes,
                templates=templates,
            )
        else:
            page = reports.pattern_report(db, out, study=study, target=target, teams=teams, class_names=class_names)
    say(f"Wrote {page}")
