"""Constraints, indexes and the format version of what teamdb stores."""

from __future__ import annotations

import logging
from functools import partial
from typing import TYPE_CHECKING

from teamdb import cypher
from teamdb.errors import TeamdbError

if TYPE_CHECKING:
    from teamdb.store.database import Database, Transaction

log = logging.getLogger(__name__)

# Raising this needs a statement cypher/schema/migrations/from-N.cypher that brings format N to the next.
FORMAT = 2


def check(db: Database) -> bool:
    """Whether teamdb has set this database up. An earlier format is migrated, and a later one refused untouched."""
    _, rows = db.rows(cypher.statement("schema/read-format"), {})
    if rows and rows[0][0] > FORMAT:
        raise TeamdbError(
            f"This database is in teamdb's format {rows[0][0]}, and this release reads up to {FORMAT}. Upgrade teamdb."
        )
    for earlier in range(rows[0][0], FORMAT) if rows else ():
        log.info("Bringing the database from format %d to %d.", earlier, earlier + 1)
        db.transact(partial(_migrate, db, earlier))
    return bool(rows)


def _migrate(db: Database, earlier: int, transaction: Transaction) -> None:
    """One step and its new format number are one transaction, so a step is never half done or done twice."""
    from teamdb.store import migrations

    if transaction.run("schema/claim-format")[0]["format"] == earlier:
        transaction.run(f"schema/migrations/from-{earlier}", **migrations.parameters(db, earlier))
        transaction.run("schema/write-format", format=earlier + 1)


def create(db: Database) -> None:
    """Set the database up. This can be repeated; the format is written last, so a cut-off set-up is redone."""
    definitions = cypher.names("schema/constraints") + cypher.names("schema/indexes")
    db.transact(lambda transaction: [transaction.run(name) for name in definitions])
    db.read("schema/await-indexes")
    db.transact(lambda transaction: transaction.run("schema/write-format", format=FORMAT))
