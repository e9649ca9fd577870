"""teamdb demo"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import teamdb
from teamdb.cli.analysis.scores import training_view
from teamdb.cli.terminal.messages import say, say_wrapped
from teamdb.cli.terminal.options import RowFormat
from teamdb.cli.terminal.output import print_frame, print_sentences

_TARGET = "communication"
_SEEDS = 3

_NEXT = """
Wrote the debrief of a simulated operation. Open it in a browser:
  {page}

Next, try:
  teamdb query 'MATCH (s:MemberState {{study: "demo"}}) RETURN s.role, sum(s.speech_s) AS seconds'
  teamdb patterns transitions --study demo
  teamdb report --study demo --out {patterns}
  teamdb predict {recording} --study demo --target {target}
  teamdb explain {recording} --study demo --target {target}
  teamdb train --study demo --target leadership
  teamdb db stop"""


def demo(
    out: Annotated[Path, typer.Option(help="Where to write the study and its debrief.")] = Path("teamdb-demo"),
) -> None:
    """Run the whole job on a simulated study: load, train, explain, and write OUT/debrief.html."""
    from teamdb.etl import load, simulate
    from teamdb.learn import train
    from teamdb.reports import debrief

    say_wrapped(f"Simulating 15 operating-room teams in {out / 'study'}. Nobody in this study exists.")
    folder = simulate(out / "study")
    with teamdb.connect() as db:
        load(db, folder)
        say(f"To be quick, the demo trains one of the five targets, with {_SEEDS} seeds in place of 10.")
        scores = training_view(train(db, _TARGET, study="demo", seeds=_SEEDS))
        print_sentences(scores.answer + "\n")
        print_frame(scores.table, RowFormat.TABLE)
        recording = db.read("graph/lowest-rated", study="demo", target=_TARGET)[0]["recording"]
        page = debrief(db, recording, out / "debrief.html", study="demo", target=_TARGET)
    patterns_page = shlex.quote(str(out / "patterns.html"))
    print(_NEXT.format(page=page, patterns=patterns_page, recording=recording, target=_TARGET))
