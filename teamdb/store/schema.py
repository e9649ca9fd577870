"""Constraints, indexes and the format version of what teamdb stores."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamdb import cypher
from teamdb.errors import TeamdbError

if TYPE_CHECKING:
    from teamdb.store.database import Database

FORMAT = 1


def check(db: Database) -> bool:
    """Whether teamdb has set this database up. One that a later teamdb wrote is refused, untouched."""
    _, rows = db.rows(cypher.statement("schema/read-format"), {})
    if rows and rows[0][0] > FORMAT:
        raise TeamdbError(
            f"This database is in teamdb's format {rows[0][0]}, and this release reads up to {FORMAT}. Upgrade teamdb."
        )
    return bool(rows)


def create(db: Database) -> None:
    """Set the database up. This can be repeated; the format is written last, so a cut-off set-up is redone."""
    definitions = cypher.names("schema/constraints") + cypher.names("schema/indexes")
    db.transact(lambda transaction: [transaction.run(name) for name in definitions])
    db.read("schema/await-indexes")
    db.transact(lambda transaction: transaction.run("schema/write-format", format=FORMAT))
