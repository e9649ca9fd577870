"""Writing a recording's graph, whole or not at all."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from teamdb.features import Feature
from teamdb.store.reading.catalog import Study
from teamdb.store.writing import checksums

if TYPE_CHECKING:
    from teamdb.store.database import Database, Transaction

Properties = dict[str, Any]

KINDS = ("states", "turns", "utterances")
# For each of the kinds, its nodes' element ids in order.
Ids = dict[str, list[str]]


@dataclass(frozen=True)
class RecordingGraph:
    """A recording as node properties. Edges are pairs of positions in `states`, `turns` or `utterances`."""

    name: str
    properties: Properties
    features: list[Feature]
    members: list[Properties]
    states: list[Properties]
    broadcast: list[list[int]]
    identity: list[list[int]]
    utterances: list[Properties]
    ratings: list[Properties]
    turns: list[Properties]
    next_turn: list[list[int]]
    follows: list[list[int]]

    @cached_property
    def digest(self) -> str:
        """Equal for equal content, however the files spelled it."""
        content = [getattr(self, name) for name in self.__dataclass_fields__]
        encoded = json.dumps(content, default=lambda item: item.hex() if isinstance(item, bytes) else asdict(item))
        return hashlib.sha256(encoded.encode()).hexdigest()

    def node(self) -> Properties:
        parts = (self.members, self.states, self.utterances, self.ratings, self.turns)
        node = {
            **self.properties,
            "name": self.name,
            "digest": self.digest,
            "features": json.dumps([asdict(feature) for feature in self.features]),
        }
        written = set(node).union(*(properties for part in parts for properties in part))
        return {**node, "teamdb_properties": sorted(written.union(checksums.BOOKKEEPING))}


def write(db: Database, study: Study, graph: RecordingGraph, *, with_ids: bool = False) -> Ids:
    """Store the recording in place of any of that name, and mark the models that learned from that one as stale."""
    where = {"study": study.name, "recording": graph.name}
    node = graph.node() | {checksums.PROPERTY: checksums.Checksums.of(checksums.nodes_of(graph)).to_text()}

    def work(transaction: Transaction) -> Ids:
        digest = transaction.run("load/claim-recording", **where)[0]["digest"]
        if digest == graph.digest and not with_ids:
            return {}
        if digest is not None:
            transaction.run("load/mark-stale", **where)
            transaction.run("load/clear-recording", **where)
        transaction.run("load/write-recording", **where, properties=node, members=graph.members, ratings=graph.ratings)
        ids = write_timeline(transaction, study, graph, {kind: [] for kind in KINDS}, dict.fromkeys(KINDS, 0), with_ids)
        # Last, because parallel writers queue for the study's lock from here until they commit.
        transaction.run("load/write-study", study=study.name, properties=study.to_node(), recordings=[graph.name])
        return ids

    return db.write(work)


def write_timeline(
    transaction: Transaction, study: Study, graph: RecordingGraph, earlier: Ids, first: dict[str, int], with_ids: bool
) -> Ids:
    """Add the graph's nodes past those that are stored as `earlier`, with keys from `first`, and the edges to them."""
    nodes = {kind: getattr(graph, kind)[len(earlier[kind]) :] for kind in KINDS}
    edges = {}
    for name, kind in {
        "broadcast": "states",
        "identity": "states",
        "next_turn": "turns",
        "follows": "utterances",
    }.items():
        stored, pairs = len(earlier[kind]), getattr(graph, name)
        edges[name] = [pair for pair in pairs if max(pair) >= stored] if stored else pairs
    slots = {member["name"]: slot for slot, member in enumerate(graph.members)}
    where = {"study": study.name, "recording": graph.name, "slots": slots, "earlier": earlier, "first": first}
    return transaction.run("load/write-timeline", **where, **nodes, **edges, with_ids=with_ids)[0]


def write_study(db: Database, study: Study) -> None:
    db.write(lambda tx: tx.run("load/write-study", study=study.name, properties=study.to_node(), recordings=[]))


def write_behaviors(db: Database, study: Study) -> None:
    db.write(lambda transaction: transaction.run("load/write-behaviors", study=study.name))


def delete_detached(db: Database, study: str, names: list[str]) -> None:
    db.write(lambda transaction: transaction.run("load/delete-detached", study=study, recordings=names))
