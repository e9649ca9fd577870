"""Connecting: choosing the server, and making its database fit for use."""

import os

from teamdb.store import purging, schema
from teamdb.store.database import Database
from teamdb.store.server.process import USERNAME, LocalServer


def connect(
    uri: str | None = None, username: str | None = None, password: str | None = None, database: str | None = None
) -> Database:
    """Connect to the server that the arguments or the `NEO4J_*` variables name, or else start teamdb's own.

    What an earlier release stored is brought up to date, and what a later one stored is refused.

    Args:
        uri: A server's address, such as bolt://localhost:7687. Default: `NEO4J_URI`, or else teamdb's own server.
        username: The user on that server. Default: `NEO4J_USERNAME`, or else neo4j.
        password: That user's password. Default: `NEO4J_PASSWORD`.
        database: The database on that server. Default: `NEO4J_DATABASE`, or else the user's home database.
    Returns:
        The connection, which most other calls take first. Close it, or use it in a `with` block.
    """
    uri = uri or os.environ.get("NEO4J_URI")
    if not uri:
        return connect_to_local(LocalServer())
    db = Database(
        uri,
        username or os.environ.get("NEO4J_USERNAME") or USERNAME,
        password or os.environ.get("NEO4J_PASSWORD"),
        database or os.environ.get("NEO4J_DATABASE") or None,
        _local_server_at(uri),
    )
    return schema.adopt(db)


def connect_to_local(server: LocalServer) -> Database:
    """Connect to a server of teamdb's own, once any purge that it owes is done."""
    purging.finish(server)
    return schema.adopt(Database.of(server))


def _local_server_at(uri: str) -> LocalServer | None:
    """teamdb's own server, if this is its address."""
    server = LocalServer()
    running = server.running()
    address = uri.partition("://")[2].rstrip("/").replace("localhost", "127.0.0.1")
    return server if running and running.uri == f"bolt://{address}" else None
