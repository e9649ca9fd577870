"""The entry point, and the one place where errors become messages."""

import logging
import sys

import typer

from teamdb.cli.analysis import compare, demo, explain, patterns, predict, report, train, watch
from teamdb.cli.data import db, export, load, query, remove, studies, transcribe
from teamdb.cli.terminal.layout import WIDTH
from teamdb.cli.terminal.messages import Messages, say
from teamdb.errors import TeamdbError

app = typer.Typer(
    name="teamdb",
    help="Recordings of small teams as time-expanded graphs in Neo4j. To see it all work, run: teamdb demo",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"max_content_width": WIDTH},
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    load.load,
    studies.studies,
    remove.remove,
    export.export,
    query.query,
    patterns.patterns,
    train.train,
    compare.compare,
    predict.predict,
    explain.explain,
    report.report,
    watch.watch,
    transcribe.transcribe,
):
    app.command()(command)
app.add_typer(db.app, name="db")


def run(arguments: list[str] | None = None) -> None:
    # A pipe on Windows, or under the C locale, would otherwise refuse many names.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    handler = Messages()
    log = logging.getLogger("teamdb")
    log.setLevel(logging.DEBUG)
    log.addHandler(handler)
    # The driver logs each retry. What still fails in the end comes as an error.
    logging.getLogger("neo4j").setLevel(logging.CRITICAL)
    try:
        app(arguments, prog_name="teamdb")
    except TeamdbError as error:
        say(str(error))
        sys.exit(1)
    except OSError as error:
        say(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        sys.exit(1)
    except BaseException as error:
        if not _interrupted(error):
            raise
        say("Stopped. What was finished is stored, and nothing is half-written.")
        sys.exit(130)
    finally:
        log.removeHandler(handler)


def _interrupted(error: BaseException | None) -> bool:
    """Ctrl-C can land inside a library, which then fails in its own way as it cleans up."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _interrupted(error.__context__))
