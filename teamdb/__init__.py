"""Recordings of small teams as time-expanded graphs in Neo4j."""

from typing import TYPE_CHECKING

from teamdb import lazy
from teamdb.errors import InputError, TeamdbError

if TYPE_CHECKING:
    from teamdb.store.backups import backup, restore
    from teamdb.store.catalog import remove, studies
    from teamdb.store.database import Database, connect
    from teamdb.workers import cluster

__all__ = ["Database", "InputError", "TeamdbError", "backup", "cluster", "connect", "remove", "restore", "studies"]
__getattr__ = lazy.exports(
    __name__,
    {
        "backup": "store.backups",
        "restore": "store.backups",
        "cluster": "workers",
        "Database": "store.database",
        "connect": "store.database",
        "remove": "store.catalog",
        "studies": "store.catalog",
    },
)
