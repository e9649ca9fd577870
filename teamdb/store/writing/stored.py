"""A recording as the database holds it now, with whatever has been done to it in Cypher."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from teamdb.features import Feature
from teamdb.store.graph import BOOKKEEPING, CHECKSUMS, PARTS, Properties, RecordingGraph
from teamdb.store.writing import checksums
from teamdb.store.writing.checksums import Checksums, Edge, Node, Nodes

# Neo4j forgets the order of a node's properties, which a digest depends on.
_RECORDING_ORDER = ("team", "duration_s", "window_s", "windows", "shows", "unattributed_s", "presence_given")
_THRESHOLDS = ("thresholds_from", "loudness_threshold", "hnr_threshold", "alpha_ratio_threshold")
_PART_ORDER = {
    "members": ("name", "leader", "role", "person", *_THRESHOLDS),
    "utterances": ("member", "start_s", "end_s", "text", "addressee"),
    "ratings": ("target", "rater", "value", "start_s", "end_s", "whole"),
    "turns": ("member", "start_s", "end_s", "speech_s", "utterances", "text"),
}


@dataclass(frozen=True)
class Stored:
    """`properties` are the Recording node's. What analysts added is named in `additions`, and is not in `nodes`."""

    properties: Properties
    nodes: Nodes
    additions: list[str]

    @property
    def features(self) -> list[Feature]:
        return [Feature(**fields) for fields in json.loads(self.properties.get("features", "[]"))]

    def properties_of(self, part: str) -> list[Properties]:
        return [node.properties for node in self.nodes[part]]

    def written(self) -> Checksums | None:
        """What teamdb wrote. One stored in format 1 has only its digest, so if that does not fit, this is unknown."""
        if CHECKSUMS in self.properties:
            return Checksums.from_text(self.properties[CHECKSUMS])
        graph = self._graph()
        try:
            unedited = graph.digest == self.properties.get("digest")
        except TypeError:
            # Such a value, a date for one, can only have come from Cypher.
            return None
        return Checksums.of(checksums.nodes_of(graph)) if unedited else None

    def _graph(self) -> RecordingGraph:
        state_features = [feature.name for feature in self.features if feature.group != "role"]
        orders = _PART_ORDER | {"states": ("member", "role", "t", "start_s", *state_features, "behavior")}
        parts = {part: [_ordered(node.properties, orders[part]) for node in self.nodes[part]] for part in PARTS}
        return RecordingGraph(
            name=self.properties.get("name", ""),
            properties={name: self.properties[name] for name in _RECORDING_ORDER if name in self.properties},
            features=self.features,
            broadcast=sorted(self._pairs("states", "BROADCAST")),
            identity=sorted(pair[::-1] for pair in self._pairs("states", "IDENTITY")),
            next_turn=sorted(pair[::-1] for pair in self._pairs("turns", "NEXT_TURN")),
            follows=sorted(self._pairs("utterances", "FOLLOWS")),
            **parts,
        )

    def _pairs(self, part: str, wanted: str) -> list[list[int]]:
        nodes = self.nodes[part]
        return [[node.key, node.key - back] for node in nodes for kind, back, _ in node.edges if kind == wanted]


def read_stored(
    run: Callable[..., list[dict[str, Any]]], study: str, recording: str, ids: list[str] | None = None
) -> Stored | None:
    """The recording, if there is one. With `ids`, only those of its parts. `run` runs a statement."""
    rows = run("graph/stored-nodes", study=study, recording=recording, ids=ids)
    properties = next((row["properties"] for row in rows if row["kind"] == "recording"), None)
    if properties is None:
        return None
    written_names = set(properties.get("teamdb_properties", ()))
    recorded_names = written_names.difference(BOOKKEEPING)
    nodes: Nodes = {kind: [] for kind in ("recording", *PARTS)}
    additions: set[str] = set()
    for row in rows:
        additions.update(row["additions"])
        additions.update(f"the property {name}" for name in row["properties"].keys() - written_names)
        content = {name: value for name, value in row["properties"].items() if name in recorded_names}
        if row["kind"] == "recording":
            nodes["recording"] = checksums.recording_nodes(content)
        else:
            key = row["properties"]["teamdb_key"]
            edges = [_edge(key, *edge) for edge in row["edges"]]
            nodes[row["kind"]].append(Node(content, edges, key, row["in_place"]))
    for part in PARTS:
        nodes[part].sort(key=lambda node: (isinstance(node.key, str), node.key))
    return Stored(properties, nodes, sorted(additions))


def _edge(key: Any, kind: str, other_key: Any, properties: Properties) -> Edge:
    """An edge that teamdb could not have written gets a type that none of teamdb's has."""
    offset_s = properties.get("offset_s", 0)
    expected = {"offset_s"} if kind == "FOLLOWS" else set()
    between_parts = isinstance(key, int) and isinstance(other_key, int)
    in_whole_ms = isinstance(offset_s, int | float) and abs(offset_s) < 1e12 and round(offset_s, 3) == offset_s
    if not (between_parts and in_whole_ms and properties.keys() == expected):
        return f"edited {kind}", 0, 0
    return kind, key - other_key, round(offset_s * 1000)


def _ordered(properties: Properties, first: Iterable[str]) -> Properties:
    names = [*(name for name in first if name in properties), *sorted(properties)]
    return {name: properties[name] for name in names}
