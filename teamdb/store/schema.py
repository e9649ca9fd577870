"""Constraints, indexes and the format version of what teamdb stores."""

import logging
from functools import partial

from teamdb import cypher
from teamdb.errors import TeamdbError
from teamdb.store.database import Database, Transaction

log = logging.getLogger(__name__)

# Raising this needs a statement cypher/schema/migrations/from-N.cypher that brings format N to the next.
FORMAT = 2


def adopt(db: Database) -> Database:
    """Return the connection with its database in today's format, or close it and raise.

    A database that teamdb has never written to is set up only at the first write, so that reading leaves no trace.
    """
    try:
        stored_format = _stored_format(db)
        if stored_format is None:
            db.before_first_write = _create
        else:
            _bring_up_to_date(db, stored_format)
    except TeamdbError:
        db.close()
        raise
    return db


def _stored_format(db: Database) -> int | None:
    # Unlike `read`, `rows` does not keep trying a server that is down.
    _, rows = db.rows(cypher.statement("schema/read-format"), {})
    return rows[0][0] if rows else None


def _bring_up_to_date(db: Database, stored_format: int) -> None:
    if stored_format > FORMAT:
        raise TeamdbError(
            f"This database is in teamdb's format {stored_format}, and this release reads up to {FORMAT}. "
            "Upgrade teamdb."
        )
    for earlier in range(stored_format, FORMAT):
        log.info("Bringing the database from format %d to %d.", earlier, earlier + 1)
        db.transact(partial(_migrate, db, earlier))


def _migrate(db: Database, earlier: int, transaction: Transaction) -> None:
    """One step and its new format number are one transaction, so a step is never half done or done twice."""
    # This loads NumPy, which a plain query should not wait for.
    from teamdb.store import migrations

    if transaction.run("schema/claim-format")[0]["format"] == earlier:
        transaction.run(f"schema/migrations/from-{earlier}", **migrations.parameters(db, earlier))
        transaction.run("schema/write-format", format=earlier + 1)


def _create(db: Database) -> None:
    """Set the database up. This can be repeated; the format is written last, so a cut-off set-up is redone."""
    definitions = cypher.names("schema/constraints") + cypher.names("schema/indexes")
    db.transact(lambda transaction: [transaction.run(name) for name in definitions])
    db.read("schema/await-indexes")
    db.transact(lambda transaction: transaction.run("schema/write-format", format=FORMAT))
