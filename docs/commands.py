"""Writes commands.md from the commands' own help."""

from pathlib import Path

from typer.testing import CliRunner

from teamdb.cli.main import app

INTRODUCTION = """\
# Commands

`--study` is needed only where the rest is ambiguous. Rows go to standard output, as a table, CSV or a JSON list of flat
objects; messages and progress go to standard error. In CSV, text that a spreadsheet would run as a formula gets a
leading apostrophe.
"""


def reference() -> str:
    names = [command.callback.__name__ for command in app.registered_commands]
    for group in app.registered_groups:
        names += [f"{group.name} {command.callback.__name__}" for command in group.typer_instance.registered_commands]
    helps = (CliRunner().invoke(app, f"{name} --help", terminal_width=110).output for name in names)
    sections = (f"## {name}\n\n```text\n{text}```\n" for name, text in zip(names, helps, strict=True))
    return "\n".join([INTRODUCTION, *sections])


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(reference(), encoding="utf-8")
