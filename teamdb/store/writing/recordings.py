"""Writing a recording's graph, whole or not at all."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from teamdb.store.graph import CHECKSUMS, Properties, RecordingGraph
from teamdb.store.reading.catalog import Study
from teamdb.store.writing.checksums import Checksums, nodes_of

if TYPE_CHECKING:
    from teamdb.store.database import Database, Transaction

# The kinds of node that lie along a recording's time, and to which a watch adds.
KINDS = ("states", "turns", "utterances")
# For each of the kinds, its nodes' element ids in order.
Ids = dict[str, list[str]]

_KIND_JOINED_BY = {"broadcast": "states", "identity": "states", "next_turn": "turns", "follows": "utterances"}


def write(db: Database, study: Study, graph: RecordingGraph, *, with_ids: bool = False) -> Ids:
    """Store the recording in place of any of that name, and mark the models that learned from that one as stale."""
    node = graph.node() | {CHECKSUMS: Checksums.of(nodes_of(graph)).to_text()}
    return db.write(partial(_replace, study=study, graph=graph, node=node, with_ids=with_ids))


def _replace(transaction: Transaction, study: Study, graph: RecordingGraph, node: Properties, with_ids: bool) -> Ids:
    run = partial(transaction.run, study=study.name, recording=graph.name)
    stored_digest = run("load/claim-recording")[0]["digest"]
    if stored_digest == graph.digest and not with_ids:
        return {}
    if stored_digest is not None:
        run("load/mark-stale")
        run("load/clear-recording")
    run("load/write-recording", properties=node, members=graph.members, ratings=graph.ratings)
    no_ids: Ids = {kind: [] for kind in KINDS}
    ids = write_timeline(transaction, study, graph, earlier=no_ids, first=dict.fromkeys(KINDS, 0), with_ids=with_ids)
    # Last, because parallel writers queue for the study's lock from here until they commit.
    transaction.run("load/write-study", study=study.name, properties=study.to_node(), recordings=[graph.name])
    return ids


def write_timeline(
    transaction: Transaction, study: Study, graph: RecordingGraph, earlier: Ids, first: dict[str, int], with_ids: bool
) -> Ids:
    """Add the graph's nodes past those that are stored as `earlier`, with keys from `first`, and the edges to them."""
    new_nodes = {kind: getattr(graph, kind)[len(earlier[kind]) :] for kind in KINDS}
    new_edges = {
        name: _reaching_past(getattr(graph, name), len(earlier[kind])) for name, kind in _KIND_JOINED_BY.items()
    }
    (ids,) = transaction.run(
        "load/write-timeline",
        study=study.name,
        recording=graph.name,
        slots={member["name"]: slot for slot, member in enumerate(graph.members)},
        earlier=earlier,
        first=first,
        with_ids=with_ids,
        **new_nodes,
        **new_edges,
    )
    return ids


def _reaching_past(edges: list[list[int]], stored_count: int) -> list[list[int]]:
    return [edge for edge in edges if max(edge) >= stored_count] if stored_count else edges


def write_study(db: Database, study: Study) -> None:
    node = study.to_node()
    db.write(lambda transaction: transaction.run("load/write-study", study=study.name, properties=node, recordings=[]))


def write_behaviors(db: Database, study: Study) -> None:
    db.write(lambda transaction: transaction.run("load/write-behaviors", study=study.name))


def delete_detached(db: Database, study: str, names: list[str]) -> None:
    db.write(lambda transaction: transaction.run("load/delete-detached", study=study, recordings=names))
