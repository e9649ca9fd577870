"""Backing up teamdb's own server, and restoring it."""

import logging
import shutil
import tempfile
from pathlib import Path

from teamdb.errors import TeamdbError
from teamdb.store import purging
from teamdb.store.connection import connect_to_local
from teamdb.store.database import Database
from teamdb.store.server.process import LocalServer
from teamdb.system.files import replacing

log = logging.getLogger(__name__)


def backup(out: str | Path, *, overwrite: bool = False) -> Path:
    """Write the whole database, with its models and analysts' additions, to one file. The server stops meanwhile.

    Args:
        out: The file to write.
        overwrite: Replace that file if it exists.
    Returns:
        The file.
    """
    out = Path(out)
    server = LocalServer()
    if out.exists() and not overwrite:
        raise TeamdbError(f"{out} exists, and was left alone. Choose another name, or add --overwrite.")
    if not server.has_database:
        raise TeamdbError(f"There is no database under {server.home} to back up.")
    with purging.purged(server):
        _dump(server, out)
    return out


def _dump(server: LocalServer, out: Path) -> None:
    was_running = server.running() is not None
    if not server.is_shut_down():
        # A store that was not shut down cleanly must recover before it can be dumped.
        server.start()
    try:
        with (
            server.stopped(),
            replacing(out) as draft,
            tempfile.TemporaryDirectory(prefix=".", dir=out.parent) as scratch,
        ):
            # With --to-stdout, Java hides a failed write, and a cut-off dump would pass for whole.
            dump = Path(scratch, "neo4j.dump").absolute()
            server.administer("database", "dump", "neo4j", f"--to-path={dump.parent}")
            dump.chmod(0o600)
            dump.rename(draft)
    finally:
        if was_running:
            server.start()


def restore(path: str | Path, *, overwrite: bool = False) -> None:
    """Replace the database of teamdb's own server with a backup.

    The backup is first opened by a second server, so one that is damaged or too new changes nothing.

    Args:
        path: A file that `backup` wrote.
        overwrite: Replace the database even if it is not empty.
    """
    path = Path(path)
    server = LocalServer()
    if not path.is_file():
        raise TeamdbError(f"There is no file {path}.")
    if not overwrite and holds_data():
        raise TeamdbError("The database is not empty, and was left alone. To replace all of it, add --overwrite.")
    with server.exclusive("restore"):
        server.drop_trials()
        trial = LocalServer(Path(tempfile.mkdtemp(prefix="restoring-", dir=server.folder)))
        try:
            trial.prepare(password=server.prepare())
            _unpack(path, trial)
            with connect_to_local(trial) as db:
                log.info("The backup opens, with %s nodes.", f"{_node_count(db):,}")
            trial.stop()
            server.take_data(trial)
        finally:
            trial.stop()
            shutil.rmtree(trial.home)
    server.start()


def _unpack(path: Path, server: LocalServer) -> None:
    with path.open("rb") as file:
        try:
            server.administer("database", "load", "neo4j", "--from-stdin", stdin=file)
        except TeamdbError as error:
            raise TeamdbError(f"{path} is not a whole backup, so nothing was changed.\n{error}") from None


def holds_data() -> bool:
    server = LocalServer()
    if not server.has_database:
        return False
    try:
        with connect_to_local(server) as db:
            return _node_count(db) > 0
    except TeamdbError:
        # A database that does not open may still hold the only copy of something.
        return True


def _node_count(db: Database) -> int:
    return db.read("schema/count-nodes")[0]["nodes"]
