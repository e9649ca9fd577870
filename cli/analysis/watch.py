"""teamdb watch"""

import json
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import teamdb
from teamdb.cli.terminal.messages import say
from teamdb.cli.terminal.options import Model, Study, Target, Toward
from teamdb.system.inert import for_terminal


def watch(
    file: Annotated[str, typer.Argument(help="The transcript, or - for standard input.", show_default=False)],
    target: Target = None,
    toward: Toward = None,
    model: Model = None,
    study: Study = None,
    recording: Annotated[str | None, typer.Option(help="The name to store it under. Default: the file's.")] = None,
    roster: Annotated[Path | None, typer.Option(help="A members sheet. Default: that of the file's study.")] = None,
    replay: Annotated[bool, typer.Option("--replay", help="Play a finished transcript.")] = False,
    speed: Annotated[float, typer.Option(min=0, help="Times real time, for --replay. 0 does not wait.")] = 0,
    idle: Annotated[float, typer.Option(min=0, help="Stop after this many seconds with nothing new.")] = 600,
    form: Annotated[
        str | None, typer.Option("--format", help="table, or json for JSON lines. Default: table in a terminal.")
    ] = None,
) -> None:
    """Follow a growing transcript: store each window as it closes, with a prediction and a suggestion. Ctrl-C ends it.

    Example: teamdb watch meeting.vtt --target communication --roster members.csv
    """
    from teamdb import etl, explain

    form = (form or ("table" if sys.stdout.isatty() else "json")).lower()
    if form not in ("table", "json", "jsonl"):
        raise teamdb.TeamdbError(f"--format is table or json, not {form}.")
    with teamdb.connect() as db:
        feed = etl.follow(db, file, recording=recording, roster=roster, replay=replay, speed=speed, idle_s=idle)

        def finish(number: int, _: object) -> None:
            feed.stop.set()
            signal.signal(number, signal.SIG_DFL)

        handlers = {number: signal.signal(number, finish) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            for count, row in enumerate(explain.watch(db, feed, target, toward=toward, model=model, study=study)):
                if not count:
                    simulated = " The model learned from a simulated study." * row["simulated"]
                    say(f"Watching {row['recording']} for {row['target']}. Rows are provisional.{simulated}")
                print(for_terminal(_line(row)) if form == "table" else json.dumps(row), flush=True)
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)


def _line(row: dict[str, Any]) -> str:
    from teamdb.reports.rendering.words import clock

    value = f"{row['predicted']} ({row['probability']:.0%})" if row["expected"] is None else f"{row['expected']:.1f}"
    if row["final"]:
        return f"final, {row['scope']} {clock(row['start_s'])} to {clock(row['end_s'])}: {value}"
    line = (
        f"{clock(row['end_s']):>7}  {value if row['skill'] else 'too early':<18}  {row['speaking'] or '(silence)':<40}"
    )
    if row["suggestion_member"] and row["skill"]:
        does = row["suggestion_change"].replace("_", " ")
        line += f"  → {row['suggestion_member']} might {does} ({clock(row['suggestion_start_s'])})"
    return line.rstrip()
