"""teamdb watch"""

import json
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

import teamdb
from teamdb.cli.analysis.predict import prediction_sentence
from teamdb.cli.terminal.layout import hanging
from teamdb.cli.terminal.messages import say_wrapped
from teamdb.cli.terminal.options import Model, Study, Target, Toward
from teamdb.cli.terminal.output import print_sentences
from teamdb.reports.rendering.words import clock, spaced
from teamdb.system.inert import for_terminal

_PREDICTION_WIDTH = 18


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

    default_form = "table" if sys.stdout.isatty() else "json"
    form = (form or default_form).lower()
    if form not in ("table", "json", "jsonl"):
        raise teamdb.TeamdbError(f"--format is table or json, not {form}.")
    with teamdb.connect() as db:
        feed = etl.follow(db, file, recording=recording, roster=roster, replay=replay, speed=speed, idle_s=idle)
        with _stopping_gently(feed.stop):
            for number, row in enumerate(explain.watch(db, feed, target, toward=toward, model=model, study=study)):
                if number == 0:
                    _introduce(row, has_header=form == "table")
                if form == "table":
                    _print_row(row)
                else:
                    print(json.dumps(row))
                sys.stdout.flush()


@contextmanager
def _stopping_gently(stop: threading.Event) -> Iterator[None]:
    """Meanwhile, a first Ctrl-C lets the feed finish, and a second ends the program."""

    def finish(number: int, _: object) -> None:
        stop.set()
        signal.signal(number, signal.SIG_DFL)

    earlier_handlers = {number: signal.signal(number, finish) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in earlier_handlers.items():
            signal.signal(number, handler)


def _introduce(row: dict[str, Any], *, has_header: bool) -> None:
    simulated = " The model learned from a simulated study." if row["simulated"] else ""
    say_wrapped(f"Watching {row['recording']} for {row['target']}. Rows are provisional.{simulated}")
    if has_header:
        _print_line("time", "segment so far", "speaking")


def _print_row(row: dict[str, Any]) -> None:
    value = f"{row['predicted']} ({row['probability']:.0%})" if row["expected"] is None else f"{row['expected']:.1f}"
    if row["final"] and row["scope"] == "recording":
        print_sentences(prediction_sentence(row))
    elif row["final"]:
        print_sentences(f"final, segment {clock(row['start_s'])} to {clock(row['end_s'])}: {value}")
    else:
        _print_line(clock(row["end_s"]), value if row["skill"] else "too early", row["speaking"] or "(silence)")
        if row["suggestion_member"] and row["skill"]:
            advice = f"{row['suggestion_member']} might {spaced(row['suggestion_change'])}"
            _print_line("", "", f"→ {advice} ({clock(row['suggestion_start_s'])})")


def _print_line(time: str, prediction: str, text: str) -> None:
    label = for_terminal(f"{time:>7}  {prediction:<{_PREDICTION_WIDTH}}  ")
    print("\n".join(hanging(label, for_terminal(text))))
