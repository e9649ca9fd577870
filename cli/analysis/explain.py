"""teamdb explain"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import teamdb
from teamdb.cli.analysis.suggestions import methods_view, suggestions_view, what_if_view
from teamdb.cli.terminal.messages import say
from teamdb.cli.terminal.options import Format, Full, Model, RowFormat, Study, Target, Toward
from teamdb.cli.terminal.output import print_frame, print_result
from teamdb.cli.terminal.parameters import seconds

if TYPE_CHECKING:
    from teamdb.explain.evaluation import Evaluation


def explain(
    recording: Annotated[str | None, typer.Argument(help="The recording. --evaluate and --review take none.")] = None,
    target: Target = None,
    toward: Toward = None,
    method: Annotated[
        str | None,
        typer.Option(help="verified, example, topology, behavior or cody. Default: verified, or for a study all."),
    ] = None,
    role: Annotated[list[str] | None, typer.Option(help="Advise only these roles. Default: all.")] = None,
    what_if: Annotated[
        list[str] | None,
        typer.Option(metavar="MEMBER,TIME,CHANGE", help="Score your own edit, as in Ana,6:15,speak; repeat for more."),
    ] = None,
    evaluate: Annotated[bool, typer.Option("--evaluate", help="Measure the methods over the study.")] = False,
    review: Annotated[Path | None, typer.Option(help="Write a CSV sheet for scoring suggestions blind.")] = None,
    segments: Annotated[int, typer.Option(min=1, help="How many segments --evaluate and --review take.")] = 40,
    model: Model = None,
    study: Study = None,
    form: Format = RowFormat.TABLE,
    full: Full = False,
) -> None:
    """Suggest who might have spoken, stayed silent or changed their voice, from similar moments of better teams.

    Example: teamdb explain simulated-03 --target communication
    """
    from teamdb import explain, reports
    from teamdb.reports.reviews import review_files

    is_of_study = bool(evaluate or review)
    if bool(recording) == is_of_study or (is_of_study and (role or what_if)):
        raise teamdb.TeamdbError("Name a recording, or else use --evaluate or --review, which cover the whole study.")
    if what_if and (method or role):
        raise teamdb.TeamdbError("--what-if scores your own edits, so it takes no --method or --role.")
    if review:
        # A name that would be refused is refused before the work.
        review_files(review)
    with teamdb.connect() as db:
        if recording and what_if:
            edits = [_edit(text) for text in what_if]
            rows = explain.what_if(db, recording, edits, target, toward=toward, model=model, study=study)
            print_result(rows, what_if_view, form, full)
        elif recording:
            method = method or "verified"
            rows = explain.explain(
                db, recording, target, method=method, role=role, toward=toward, model=model, study=study
            )
            print_result(rows, suggestions_view, form, full)
        else:
            evaluation = explain.evaluate(
                db, target, method=method, segments=segments, toward=toward, model=model, study=study
            )
            if evaluate:
                _print_evaluation(evaluation, form, full)
            if review:
                sheet, key = reports.write_review(evaluation.suggestions, review)
                say(f"Wrote {sheet}, to be scored from 0 (worst) to 4. Keep its key, {key}, from the raters.")


def _edit(text: str) -> tuple[str, float, str]:
    parts = [part.strip() for part in text.rsplit(",", 2)]
    if len(parts) != 3:
        raise teamdb.TeamdbError(f"Write an edit as MEMBER,TIME,CHANGE, such as Ana,6:15,speak, and not as {text}.")
    member, time, change = parts
    return member, seconds(time), change


def _print_evaluation(evaluation: Evaluation, form: RowFormat, full: bool) -> None:
    import pandas as pd

    further_tables = {"by_gain": evaluation.by_gain, "sensitivity": evaluation.sensitivity}
    if form != RowFormat.TABLE:
        stacked = pd.concat({"methods": evaluation.methods, **further_tables}, names=["table"]).reset_index("table")
        print_result(stacked, methods_view, form, full)
        return
    print_result(evaluation.methods, methods_view, form, full)
    if full:
        for name, table in further_tables.items():
            print(f"\n{name}")
            print_frame(table, form)
