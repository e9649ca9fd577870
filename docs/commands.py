"""Writes commands.md from the commands' own help."""

from pathlib import Path

from typer.testing import CliRunner

from teamdb.cli.main import app
from teamdb.cli.terminal.layout import WIDTH

INTRODUCTION = """\
# Commands

A command answers in a sentence, and then shows a table of what matters most, at most 100 columns wide. Long lists and
repeated notes are summed up, and `…` marks text that is cut. `query` leaves nothing out: rows that are too wide for a
table come one value to a line.

| To get | Add |
|---|---|
| Every row, column and note, to read | `--full` |
| Every row and column, for a spreadsheet or R | `--format csv > file.csv` |
| The same as a JSON list of flat objects | `--format json` |

CSV and JSON are alone on standard output, and notes and progress go to standard error. In CSV, text that a spreadsheet
would run as a formula gets a leading apostrophe. `--study` is needed only where the rest is ambiguous.
"""


def reference() -> str:
    names = [command.callback.__name__ for command in app.registered_commands]
    for group in app.registered_groups:
        names += [f"{group.name} {command.callback.__name__}" for command in group.typer_instance.registered_commands]
    helps = (CliRunner().invoke(app, f"{name} --help", terminal_width=WIDTH).output for name in names)
    sections = (f"## {name}\n\n```text\n{text}```\n" for name, text in zip(names, helps, strict=True))
    return "\n".join([INTRODUCTION, *sections])


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(reference(), encoding="utf-8")
