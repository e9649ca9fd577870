"""Ridding teamdb's own server of what has been deleted: in its store, its indexes, its logs and its leftovers.

A note in the server's folder says that a purge is owed. It is written before anything is deleted and goes last, and
every step between can be repeated, so whichever command finds the note finishes the job.
"""

import logging
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

from teamdb.errors import TeamdbError
from teamdb.store import schema
from teamdb.store.database import Database
from teamdb.store.server.process import LocalServer
from teamdb.system.files import replacing

log = logging.getLogger(__name__)

_FILLER_BYTES = 500_000
# Besides the store, its indexes and its transaction log, these can quote what was stored.
_LEFTOVERS = (
    "logs",
    "hs_err_pid*",
    "*.hprof",
    "data/dumps",
    "data/*/neo4j/corrupted-*",
    "data/databases/neo4j/profiles",
)


def purge() -> None:
    """Overwrite all that has ever been deleted or replaced in teamdb's own server, which stops meanwhile."""
    server = LocalServer()
    if not server.has_database:
        raise TeamdbError(f"There is no database under {server.home} to purge.")
    with purging(server):
        pass


@contextmanager
def purging(server: LocalServer) -> Iterator[None]:
    """What is deleted within the block is in none of the server's files after it."""
    with server.exclusive("purge"):
        with replacing(server.purge_note) as draft:
            draft.touch()
        yield
        _purge(server)


@contextmanager
def purged(server: LocalServer) -> Iterator[None]:
    """Within the block, no purge is owed or under way."""
    with server.exclusive("purge"):
        if server.purge_note.exists():
            _purge(server)
        yield


def finish(server: LocalServer) -> None:
    """Wait for a purge that is under way, or finish one that was cut off."""
    if server.purge_note.exists():
        with purged(server):
            pass


def _purge(server: LocalServer) -> None:
    log.info("Overwriting what was deleted. Neo4j stops meanwhile.")
    with server.exclusive("restore"):
        server.drop_trials()
        first_clean_log = _begin_new_log(server)
        with server.stopped():
            _clear_files(server, first_clean_log)
            server.launch()
    server.purge_note.unlink()


def _clear_files(server: LocalServer, first_clean_log: int) -> None:
    from teamdb.store.server.overwriting import overwrite_deleted

    store = server.folder / "data" / "databases" / "neo4j"
    reason = _why_not_ready(server)
    if reason:
        raise TeamdbError(f"What was deleted is still in the database's files: {reason}")
    overwrite_deleted(store)
    # Neo4j builds missing indexes again from the store. Those of labels and types hold no values.
    indexes = [path for path in store.glob("schema/index/*") if not path.name.startswith("token-lookup")]
    leftovers = [path for pattern in _LEFTOVERS for path in server.folder.glob(pattern)]
    old_logs = [path for number, path in sorted(_logs(server).items()) if number < first_clean_log]
    _discard(server, [*leftovers, *indexes, *old_logs])


def _begin_new_log(server: LocalServer) -> int:
    """Fill the transaction log until Neo4j begins another file, and return that one's number.

    Deleting the whole log instead would set the count of transactions back, on which other clients' bookmarks rely.
    """
    with schema.adopt(Database.of(server)) as db:
        # This waits for a deletion that was still being committed when its command was killed.
        _set_filler(db, b"")
        last_with_words = max(_logs(server))
        # Only a change is logged, so two fillers take turns.
        fillers = cycle([bytes(_FILLER_BYTES), b"-" * _FILLER_BYTES])
        while max(_logs(server)) == last_with_words:
            _set_filler(db, next(fillers))
        _set_filler(db, None)
    return last_with_words + 1


def _set_filler(db: Database, filler: bytes | None) -> None:
    db.write(lambda transaction: transaction.run("schema/fill-log", filler=filler))


def _logs(server: LocalServer) -> dict[int, Path]:
    paths = server.folder.glob("data/transactions/neo4j/neostore.transaction.db.*")
    return {int(path.suffix[1:]): path for path in paths}


def _why_not_ready(server: LocalServer) -> str | None:
    from teamdb.store.server.overwriting import STORE_FORMAT

    described = server.administer("database", "info", "neo4j")
    if not re.search(r"needs recovery:\s+false", described):
        return "Neo4j did not shut down cleanly. Check that its disk is not full, and run: teamdb db start --repair"
    if STORE_FORMAT not in described:
        server.purge_note.unlink()
        return f"its store, which came from another server, is not in the format {STORE_FORMAT}."
    return None


def _discard(server: LocalServer, paths: list[Path]) -> None:
    """Each is moved away first, so that Neo4j never finds half of an index."""
    discarded = server.folder / "discarded"
    if discarded.exists():
        shutil.rmtree(discarded)
    discarded.mkdir()
    for number, path in enumerate(paths):
        path.rename(discarded / str(number))
    shutil.rmtree(discarded)
