"""Writing a recording's graph, whole or not at all."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from teamdb.features import Feature
from teamdb.store.catalog import Study

if TYPE_CHECKING:
    from teamdb.store.database import Database, Transaction

Properties = dict[str, Any]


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
        return {
            **node,
            "teamdb_properties": sorted(written | {"study", "recording", "teamdb_key", "teamdb_properties"}),
        }


def losses(db: Database, study: str, graph: RecordingGraph) -> list[str]:
    """What a stored recording holds that replacing it with `graph` would lose, and that no file in hand restores."""
    found = db.read("load/additions", study=study, recording=graph.name)[0]
    lost = [f"{addition}, added in Cypher" for addition in sorted(found["additions"])]
    if found["rated"] and not graph.ratings:
        lost.append("its ratings")
    if found["has_roles"] and not any("role" in member for member in graph.members):
        lost.append("its members' roles")
    return lost


def write(db: Database, study: Study, graph: RecordingGraph) -> None:
    """Store the recording in place of any of that name, and mark the models that learned from that one as stale."""
    where = {"study": study.name, "recording": graph.name}
    node = graph.node()
    slots = {member["name"]: slot for slot, member in enumerate(graph.members)}

    def work(transaction: Transaction) -> None:
        digest = transaction.run("load/claim-recording", **where)[0]["digest"]
        if digest == graph.digest:
            return
        if digest is not None:
            transaction.run("load/mark-stale", **where)
            transaction.run("load/clear-recording", **where)
        transaction.run(
            "load/write-recording",
            **where,
            properties=node,
            slots=slots,
            members=graph.members,
            states=graph.states,
            broadcast=graph.broadcast,
            identity=graph.identity,
            utterances=graph.utterances,
            ratings=graph.ratings,
            turns=graph.turns,
            next_turn=graph.next_turn,
            follows=graph.follows,
        )
        # Last, because parallel writers queue for the study's lock from here until they commit.
        transaction.run("load/write-study", study=study.name, properties=study.to_node(), recordings=[graph.name])

    db.write(work)


def write_study(db: Database, study: Study) -> None:
    db.write(lambda tx: tx.run("load/write-study", study=study.name, properties=study.to_node(), recordings=[]))


def write_behaviors(db: Database, study: Study) -> None:
    db.write(lambda transaction: transaction.run("load/write-behaviors", study=study.name))
