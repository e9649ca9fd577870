"""For notebooks that use py2neo. That library is at its end of life, so nothing else in teamdb depends on it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from teamdb import cypher
from teamdb.errors import TeamdbError
from teamdb.store.reading.catalog import find_study
from teamdb.system.extras import require

if TYPE_CHECKING:
    from teamdb.store.database import Database


def py2neo_graph(db: Database) -> Any:
    """Open the same database with py2neo, which needs the extra `py2neo`.

    Args:
        db: The connection.
    Returns:
        A `py2neo.Graph`. It can write, and its `schema` methods do not work with Neo4j 5.
    """
    return require("py2neo", "py2neo").Graph(db.uri, auth=db.auth, name=db.name)


def py2neo_subgraph(db: Database, recording: str, start_s: float = 0, *, study: str | None = None) -> Any:
    """Read one segment's length of a recording with py2neo, which needs the extra `py2neo`.

    Args:
        db: The connection.
        recording: The recording.
        start_s: The segment starts with the window that holds this second.
        study: The study, where the recording leaves that open.
    Returns:
        A `py2neo.Subgraph` of the states and the edges among them.
    """
    settings = find_study(db, study, recording=recording)
    start_s -= start_s % settings.window_s
    end_s = start_s + settings.window_s * settings.segment_windows
    parameters = {"study": settings.name, "recording": recording, "start_s": start_s, "end_s": end_s}
    rows = list(py2neo_graph(db).run(cypher.statement("export/span"), parameters))
    if not rows:
        raise TeamdbError(f"{recording} has no states from {start_s:g} s.")
    edges = [row["edge"] for row in rows if row["edge"] is not None]
    return require("py2neo", "py2neo").Subgraph([row["state"] for row in rows], edges)
