"""teamdb load"""

from pathlib import Path
from typing import Annotated, Any

import typer

import teamdb
from teamdb.cli.terminal.messages import say
from teamdb.cli.terminal.options import Format, Ray, RowFormat
from teamdb.cli.terminal.output import print_frame
from teamdb.names import listed


def load(
    path: Annotated[Path, typer.Argument(help="A study folder, or one transcript.", show_default=False)],
    study: Annotated[str | None, typer.Option(help="The study's name. Default: study.toml's, or that of PATH.")] = None,
    corpus: Annotated[str | None, typer.Option(help="Read PATH as a public corpus: ami, gap or mm-or.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Show what would be loaded, with no database.")] = False,
    column: Annotated[
        list[tuple[str, str]] | None,
        typer.Option(metavar="FIELD HEADER", help="Your header for a column, as in --column speaker Who."),
    ] = None,
    speakers: Annotated[list[str] | None, typer.Option(help="The ELAN or Praat tiers that are people.")] = None,
    missing: Annotated[list[str] | None, typer.Option(help="A value that means missing, such as -99.")] = None,
    encoding: Annotated[str | None, typer.Option(help="The files' encoding, if not UTF or Windows-1252.")] = None,
    clock: Annotated[str | None, typer.Option(help="Read H:MM:SS as elapsed time or as the wall clock.")] = None,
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
) -> None:
    """Load a study into Neo4j. Loading again replaces only the recordings that have changed.

    Example: teamdb load my-study/ --check
    """
    from teamdb import etl

    options: dict[str, Any] = {"study": study, "corpus": corpus, "encoding": encoding, "clock": clock}
    options |= {"columns": dict(column or ()), "speakers": listed(speakers) or None, "missing": missing}
    options |= {"voice": voice, "egemaps": egemaps, "emobase": emobase, "text": text_model or text}
    options |= {"private_messages": private_messages}
    if check:
        checked = etl.check(path, **options)
        print_frame(checked.recordings, form)
        for (part, becomes), files in checked.uses.groupby(["part", "becomes"], sort=False)["file"]:
            more = f" and {len(files) - 1} more" if len(files) > 1 else ""
            say(f"{files.iloc[0]}{more}: {part} -> {becomes}")
        say("The files are sound. Nothing was loaded.")
        return
    with teamdb.connect() as db, teamdb.cluster(ray):
        rows = etl.load(db, path, force=force, **options)
    print_frame(rows.drop(columns="names") if form == RowFormat.TABLE and len(rows) > 1 else rows, form)
    say(", ".join(f"{count} {status}" for status, count in rows["status"].value_counts().items()) + ".")
