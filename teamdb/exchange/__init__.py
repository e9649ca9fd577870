"""Handing a study to other tools."""

from typing import TYPE_CHECKING

from teamdb import lazy

if TYPE_CHECKING:
    from teamdb.exchange.exports import export
    from teamdb.exchange.notebooks import py2neo_graph, py2neo_subgraph
    from teamdb.exchange.tidy import tables

__all__ = ["export", "py2neo_graph", "py2neo_subgraph", "tables"]
__getattr__ = lazy.exports(
    __name__, {"export": "exports", "py2neo_graph": "notebooks", "py2neo_subgraph": "notebooks", "tables": "tidy"}
)
