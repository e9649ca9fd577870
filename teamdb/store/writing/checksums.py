"""A checksum of each node that teamdb writes for a recording, by which an edit in Cypher is later found."""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from teamdb.store.graph import BOOKKEEPING, PARTS, Properties, RecordingGraph

# An edge's type, how many places before this node its other end lies, and its offset in milliseconds or else 0.
Edge = tuple[str, int, int]

_encode = json.JSONEncoder(
    sort_keys=True, default=lambda value: zlib.crc32(value) if isinstance(value, bytes) else repr(value)
).encode


def checksum(value: Any) -> int:
    return zlib.crc32(_encode(value).encode())


@dataclass(slots=True)
class Node:
    """One part of a recording. It is not `in_place` if it has lost its label, its recording's name or its member."""

    properties: Properties
    edges: list[Edge]
    key: Any = None
    in_place: bool = True

    @property
    def checksum(self) -> int:
        return checksum(self.properties if self.in_place else [self.properties])


Nodes = dict[str, list[Node]]


def recording_nodes(properties: Properties) -> list[Node]:
    """A Recording's properties have little to do with each other, so each counts as a node."""
    names = sorted(properties.keys() - {*BOOKKEEPING, "digest"})
    return [Node({name: properties[name]}, []) for name in names]


def nodes_of(graph: RecordingGraph) -> Nodes:
    """What storing the graph writes."""
    nodes = {part: [Node(properties, [], key) for key, properties in enumerate(getattr(graph, part))] for part in PARTS}
    states = nodes["states"]
    turns = nodes["turns"]
    utterances = nodes["utterances"]
    for speaker, listener in graph.broadcast:
        states[speaker].edges.append(("BROADCAST", speaker - listener, 0))
    for earlier, later in graph.identity:
        states[later].edges.append(("IDENTITY", later - earlier, 0))
    for earlier, later in graph.next_turn:
        turns[later].edges.append(("NEXT_TURN", later - earlier, 0))
    for later, earlier in graph.follows:
        offset_s = graph.utterances[later]["start_s"] - graph.utterances[earlier]["end_s"]
        utterances[later].edges.append(("FOLLOWS", later - earlier, round(offset_s * 1000)))
    for utterance in utterances[1:]:
        utterance.edges.append(("NEXT", 1, 0))
    return {"recording": recording_nodes(graph.node()), **nodes}


def edge_total(nodes: Iterable[Node]) -> int:
    """One number for the edges of these nodes. Totals of separate nodes add up."""
    return sum(zlib.crc32(repr((node.key, sorted(node.edges))).encode()) for node in nodes if node.edges)


@dataclass(frozen=True)
class Checksums:
    """For each kind of node, the checksum of each one in order, and the total of their edges."""

    nodes: dict[str, list[int]]
    edges: dict[str, int]

    @classmethod
    def of(cls, nodes: Nodes) -> Self:
        checksums = {kind: [node.checksum for node in of_kind] for kind, of_kind in nodes.items()}
        return cls(checksums, {kind: edge_total(of_kind) for kind, of_kind in nodes.items()})

    @classmethod
    def from_text(cls, text: str) -> Self:
        packed, edges = json.loads(text)
        return cls({kind: np.frombuffer(base64.b64decode(packed[kind]), "<u4").tolist() for kind in packed}, edges)

    def with_tail(self, cut: Nodes, added: Nodes) -> Checksums:
        """What these become when the last nodes of some kinds are `cut`, and others are `added` in their place."""
        nodes = dict(self.nodes)
        edges = dict(self.edges)
        for kind in cut:
            kept = len(nodes[kind]) - len(cut[kind])
            nodes[kind] = nodes[kind][:kept] + [node.checksum for node in added[kind]]
            edges[kind] += edge_total(added[kind]) - edge_total(cut[kind])
        return Checksums(nodes, edges)

    def to_text(self) -> str:
        packed = {kind: base64.b64encode(np.array(sums, "<u4").tobytes()).decode() for kind, sums in self.nodes.items()}
        return json.dumps([packed, self.edges])
