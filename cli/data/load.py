"""teamdb load"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import teamdb
from teamdb.cli.terminal.messages import repeats_summed_up, say, say_wrapped
from teamdb.cli.terminal.options import Format, Full, Ray, RowFormat
from teamdb.cli.terminal.output import MOST_ROWS, View, print_result
from teamdb.names import listed
from teamdb.reports.rendering.words import clock, counted

if TYPE_CHECKING:
    import pandas as pd

_MOST_RECORDINGS = 10


def load(
    path: Annotated[Path, typer.Argument(help="A study folder, or one transcript.", show_default=False)],
    study: Annotated[str | None, typer.Option(help="The study's name. Default: study.toml's, or that of PATH.")] = None,
    corpus: Annotated[str | None, typer.Option(help="Read PATH as a public corpus: ami, gap or mm-or.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Show what would be loaded, with no database.")] = False,
    column: Annotated[
        list[tuple[str, str]] | None,
        typer.Option(metavar="FIELD HEADER", help="Your header for a column, as in --column speaker Who."),
    ] = None,
    speakers: Annotated[
        list[str] | None, typer.Option(help="The ELAN or Praat tiers that are people. Default: guess.")
    ] = None,
    missing: Annotated[list[str] | None, typer.Option(help="A value that means missing, such as -99.")] = None,
    encoding: Annotated[str | None, typer.Option(help="The files' encoding. Default: UTF or Windows-1252.")] = None,
    clock: Annotated[
        Literal["elapsed", "wall"] | None, typer.Option(help="How to read H:MM:SS. Default: guess.")
    ] = None,
    private_messages: Annotated[
        bool | None, typer.Option(help="Load a chat's private messages too. Default: they are left out.")
    ] = None,
    voice: Annotated[bool | None, typer.Option(help="Measure loudness, HNR and alpha ratio in the audio.")] = None,
    egemaps: Annotated[bool | None, typer.Option(help="As --voice, with all 88 eGeMAPS features.")] = None,
    emobase: Annotated[bool | None, typer.Option(help="Measure emobase for each utterance.")] = None,
    text: Annotated[bool | None, typer.Option(help="Embed what was said, with XLM-RoBERTa.")] = None,
    text_model: Annotated[str | None, typer.Option(help="As --text, with this Hugging Face encoder.")] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace recordings even if that drops data or undoes edits.")
    ] = False,
    ray: Ray = None,
    form: Format = RowFormat.TABLE,
    full: Full = False,
) -> None:
    """Load a study into Neo4j. Loading again replaces only the recordings that have changed.

    A setting that is left out is study.toml's, or else the stored study's. Voice and text features are otherwise off.

    Example: teamdb load my-study/ --check
    """
    from teamdb import etl

    columns = dict(column or ())
    speaker_tiers = listed(speakers) or None
    if check:
        with repeats_summed_up(unless=full):
            checked = etl.check(
                path,
                study=study,
                corpus=corpus,
                columns=columns,
                speakers=speaker_tiers,
                missing=missing,
                encoding=encoding,
                clock=clock,
                private_messages=private_messages,
                voice=voice,
                egemaps=egemaps,
                emobase=emobase,
                text=text_model or text,
            )
        _print(checked.recordings, form, full)
        _say_uses(checked.uses, full)
        return
    with teamdb.connect() as db, teamdb.cluster(ray), repeats_summed_up(unless=full):
        rows = etl.load(
            db,
            path,
            study=study,
            corpus=corpus,
            columns=columns,
            speakers=speaker_tiers,
            missing=missing,
            encoding=encoding,
            clock=clock,
            private_messages=private_messages,
            voice=voice,
            egemaps=egemaps,
            emobase=emobase,
            text=text_model or text,
            force=force,
        )
    _print(rows, form, full)


def _say_uses(uses: pd.DataFrame, full: bool) -> None:
    """What becomes of each column, tier and audio file."""
    lines = []
    for (part, becomes), files in uses.groupby(["part", "becomes"], sort=False)["file"]:
        others = f" and {len(files) - 1} more" if len(files) > 1 else ""
        lines.append(f"{files.iloc[0]}{others}: {part} -> {becomes}")
    shown = lines if full else lines[:MOST_ROWS]
    for line in shown:
        say_wrapped(line)
    if len(shown) < len(lines):
        say(f"… and {len(lines) - len(shown):,} more. To see them all, add --full.")


def _print(rows: pd.DataFrame, form: RowFormat, full: bool) -> None:
    print_result(rows, _view, form, full)
    if form != RowFormat.TABLE:
        say_wrapped(_answer(rows))


def _answer(rows: pd.DataFrame) -> str:
    """Only the rows of a real load have a `status`."""
    study = rows["study"].iloc[0]
    size = f"{counted(len(rows), 'recording')} with {counted(int(rows['utterances'].sum()), 'utterance')}"
    if "status" not in rows:
        return f"The files are sound: {size}, for the study {study}. Nothing was loaded."
    if (rows["status"] == "unchanged").all():
        return f"Nothing changed: the study {study} already holds what these files do, {size}."
    statuses = ", ".join(f"{count} {status}" for status, count in rows["status"].value_counts().items())
    return f"Loaded {size} into the study {study}: {statuses}."


def _view(rows: pd.DataFrame) -> View:
    table = rows.assign(length=rows["duration_s"].map(clock))
    columns = ["recording", "members", "utterances", "ratings", "length", "features"]
    is_loaded = "status" in rows
    if len(rows) == 1 or not is_loaded:
        columns.append("names")
    if is_loaded:
        columns.append("status")
        # What changed comes first, so that it is among the rows that are shown.
        table = table.sort_values("status", key=lambda statuses: statuses == "unchanged", kind="stable")
    return View(_answer(rows), table[columns], most_rows=_MOST_RECORDINGS)
