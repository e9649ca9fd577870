"""teamdb db"""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

import teamdb
from teamdb.cli.terminal.messages import say
from teamdb.cli.terminal.options import Format, RowFormat
from teamdb.cli.terminal.output import print_rows

app = typer.Typer(help="Manage teamdb's own Neo4j server.", no_args_is_help=True)


@app.callback()
def _which_server(context: typer.Context) -> None:
    if os.environ.get("NEO4J_URI"):
        if context.invoked_subcommand in ("backup", "restore", "purge"):
            raise teamdb.TeamdbError(
                "NEO4J_URI is set, so your data is on that server: use its own neo4j-admin. "
                "For teamdb's own server, unset NEO4J_URI."
            )
        say("NEO4J_URI is set, so other commands use that server. This command is about teamdb's own.")


@app.command()
def start(
    repair: Annotated[
        bool, typer.Option("--repair", help="Set aside a write that a full disk or a power cut left unreadable.")
    ] = False,
) -> None:
    """Start the server. Any command that needs it does so too."""
    from teamdb.store import purging
    from teamdb.store.server.process import LocalServer

    server = LocalServer()
    if repair:
        server.repair()
    purging.finish(server)
    say(f"Neo4j is running at {server.start().uri}.")


@app.command()
def stop() -> None:
    """Shut the server down. Its data stays."""
    from teamdb.store.server.process import LocalServer

    say("Neo4j has stopped." if LocalServer().stop() else "Neo4j was not running.")


@app.command()
def status(form: Format = RowFormat.TABLE) -> None:
    """Say whether the server runs, where it listens, and where its data and password are."""
    from teamdb.store.server.process import LocalServer

    state = LocalServer().status()
    if form == RowFormat.TABLE:
        print("\n".join(f"{name}: {value}" for name, value in state.items() if value))
    else:
        print_rows(list(state), [list(state.values())], form)


@app.command()
def browser(
    show_password: Annotated[bool, typer.Option("--show-password", help="Print the password to log in with.")] = False,
    launch: Annotated[bool, typer.Option("--open/--no-open", help="Open the address, or only print it.")] = True,
) -> None:
    """Open Neo4j Browser on the server, starting it if need be."""
    import webbrowser

    from teamdb.store.server.process import USERNAME, LocalServer

    server = LocalServer()
    address = server.start().browser_url
    print(address)
    if show_password:
        say(f"Log in as {USERNAME}. The password is {server.password}")
    else:
        say(f"Log in as {USERNAME}. The password is in {server.status()['password_file']} (or add --show-password)")
    if launch:
        webbrowser.open(address)


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="The file to write.", show_default=False)],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Write everything that is stored, models included, to one file. The server stops meanwhile.

    Example: teamdb db backup teamdb.dump
    """
    say(f"Wrote {teamdb.backup(file, overwrite=overwrite)}. Keep it as safe as the recordings.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file from teamdb db backup.", show_default=False)],
    overwrite: Annotated[bool, typer.Option("--overwrite", "--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Replace everything that is stored with a backup. It asks first, unless the database is empty."""
    from teamdb.store.backups import holds_data

    if not overwrite and file.is_file() and sys.stdin.isatty() and holds_data():
        overwrite = typer.confirm("Replace every study and model with those in the backup?", abort=True, err=True)
    teamdb.restore(file, overwrite=overwrite)
    say("Restored.")


@app.command()
def purge() -> None:
    """Overwrite words that were redacted or replaced, as teamdb remove does. The server stops meanwhile."""
    teamdb.purge()
    say("Nothing that was deleted is left in the database's files. Earlier backups still hold it.")
