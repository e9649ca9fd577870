"""The driver's values as plain Python ones."""

from typing import Any

from neo4j import graph, time


def plain(value: Any) -> Any:
    """Nodes and relationships become dictionaries, a path becomes a list of those, and times become `datetime`'s."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, dict | graph.Entity):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, graph.Path):
        steps = [plain(value.start_node)]
        for relationship, node in zip(value.relationships, value.nodes[1:], strict=True):
            steps += [relationship.type, plain(node)]
        return steps
    if isinstance(value, time.Date | time.Time | time.DateTime):
        return value.to_native()
    if isinstance(value, time.Duration):
        return value.iso_format()
    return value
