"""teamdb explain"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import teamdb
from teamdb.cli.terminal.messages import say
from teamdb.cli.terminal.options import Format, Model, RowFormat, Study, Target, Toward
from teamdb.cli.terminal.output import print_frame
from teamdb.cli.terminal.parameters import seconds

if TYPE_CHECKING:
    import pandas as pd

    from teamdb.explain.evaluation import Evaluation


def explain(
    recording: Annotated[str | None, typer.Argument(help="The recording. --evaluate and --review take none.")] = None,
    target: Target = None,
    toward: Toward = None,
    method: Annotated[str | None, typer.Option(help="verified (default), example, topology, behavior or cody.")] = None,
    role: Annotated[list[str] | None, typer.Option(help="Advise only these roles.")] = None,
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
) -> None:
    """Suggest who might have spoken, stayed silent or changed their voice, from similar moments of better teams.

    Example: teamdb explain simulated-03 --target communication
    """
    from teamdb import explain, reports

    asked: dict[str, Any] = {"toward": toward, "model": model, "study": study}
    if bool(recording) == bool(evaluate or review) or (not recording and (role or what_if)):
        raise teamdb.TeamdbError("Name a recording, or else use --evaluate or --review, which cover the whole study.")
    if what_if and (method or role):
        raise teamdb.TeamdbError("--what-if scores your own edits, so it takes no --method or --role.")
    if review:
        from teamdb.reports.reviews import review_files

        review_files(review)
    with teamdb.connect() as db:
        if recording and what_if:
            _print_suggestions(explain.what_if(db, recording, list(map(_edit, what_if)), target, **asked), form)
        elif recording:
            rows = explain.explain(db, recording, target, method=method or "verified", role=role, **asked)
            _print_suggestions(rows, form)
        else:
            evaluation = explain.evaluate(db, target, method=method, segments=segments, **asked)
            if evaluate:
                _print_evaluation(evaluation, form)
            if review:
                sheet, key = reports.write_review(evaluation.suggestions, review)
                say(f"Wrote {sheet}, to be scored from 0 (worst) to 4. Keep its key, {key}, from the raters.")


def _edit(text: str) -> tuple[str, float, str]:
    parts = [part.strip() for part in text.rsplit(",", 2)]
    if len(parts) != 3:
        raise teamdb.TeamdbError(f"Write an edit as MEMBER,TIME,CHANGE, such as Ana,6:15,speak, and not as {text}.")
    return parts[0], seconds(parts[1]) or 0, parts[2]


def _print_suggestions(rows: pd.DataFrame, form: RowFormat) -> None:
    if form != RowFormat.TABLE:
        return print_frame(rows, form)
    shown = rows.drop(columns=["t", "moments", "behavior_from", "behavior_to"])
    print_frame(shown.dropna(axis=1, how="all") if len(rows) else shown, form)
    habits = rows[rows["moments"] > 1].drop_duplicates(["member", "habit"]).sort_values("moments", ascending=False)
    for member, habit, moments in habits[["member", "habit", "moments"]].to_numpy():
        say(f"{member}, {habit}: {moments} moments")
    say("before and after are the model's prediction, not a proven effect.")


def _print_evaluation(evaluation: Evaluation, form: RowFormat) -> None:
    import pandas as pd

    tables = {name: getattr(evaluation, name) for name in ("methods", "by_gain", "sensitivity")}
    if form != RowFormat.TABLE:
        return print_frame(pd.concat(tables, names=["table"]).reset_index("table"), form)
    for name, table in tables.items():
        print(f"\n{name}")
        print_frame(table if name == "methods" else table.drop(columns=["target", "model", "skill", "simulated"]), form)
