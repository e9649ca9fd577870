"""A recording in the form in which it is stored: the properties of its nodes, and the edges among them."""

import hashlib
import json
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any

from teamdb.features import Feature

Properties = dict[str, Any]

# The lists of nodes that a recording has, by their names in `RecordingGraph`.
PARTS = ("utterances", "members", "ratings", "turns", "states")
# The Recording node's property that holds the checksums of all those nodes.
CHECKSUMS = "teamdb_checksums"
# These say where a node belongs and how it was stored, and are no part of what was recorded.
BOOKKEEPING = ("study", "recording", "teamdb_key", "teamdb_properties", CHECKSUMS)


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
        content = [getattr(self, field.name) for field in fields(self)]
        return hashlib.sha256(json.dumps(content, default=_as_json).encode()).hexdigest()

    def node(self) -> Properties:
        """The Recording node's properties. They name all that teamdb writes, so that an analyst's own stand out."""
        node = {
            **self.properties,
            "name": self.name,
            "digest": self.digest,
            "features": json.dumps([asdict(feature) for feature in self.features]),
        }
        property_names = {*node, *BOOKKEEPING}
        for part in PARTS:
            property_names.update(*getattr(self, part))
        return {**node, "teamdb_properties": sorted(property_names)}


def _as_json(value: bytes | Feature) -> Any:
    return value.hex() if isinstance(value, bytes) else asdict(value)
