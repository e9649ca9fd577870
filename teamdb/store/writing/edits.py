"""Which edits in Cypher would be undone if a stored recording were replaced."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable

from teamdb.errors import some
from teamdb.store.graph import RecordingGraph
from teamdb.store.writing import checksums
from teamdb.store.writing.checksums import Checksums, Node, Nodes
from teamdb.store.writing.stored import Stored

# The properties that tell the nodes of one kind apart, and by which a message names one.
_PLACE = {
    "utterances": ("member", "start_s"),
    "turns": ("member", "start_s"),
    "states": ("member", "start_s"),
    "members": ("name",),
    "ratings": ("target", "rater", "start_s"),
}


def undone(stored: Stored, graph: RecordingGraph) -> list[str]:
    """A line for each thing done in Cypher that `graph` does not agree with."""
    lost = [f"{addition}, added in Cypher" for addition in stored.additions]
    incoming = checksums.nodes_of(graph)
    written = stored.written()
    if written is None and stored.properties.get("live"):
        # The digest of a watch that was cut off stands for its last step alone, so only the input can vouch for it.
        written = Checksums.of(stored.nodes)
        written.nodes.update(utterances=[], members=[])
    if written is None:
        return lost + _differences(stored.nodes, incoming)
    for kind, nodes in stored.nodes.items():
        lost += _undone_of_kind(kind, nodes, incoming[kind], written)
    return lost


def _undone_of_kind(kind: str, nodes: list[Node], incoming: list[Node], written: Checksums) -> list[str]:
    lost = []
    edited = _beyond(nodes, written.nodes[kind])
    reverted = _beyond(edited, [node.checksum for node in incoming])
    if reverted:
        lost.append(f"the edit in Cypher to {_named(kind, reverted)}")

    has_deletions = len(nodes) < len(written.nodes[kind])
    returning = _elsewhere(kind, incoming, nodes) if has_deletions else []
    if returning:
        lost.append(f"a deletion in Cypher, which the files may bring back as {_named(kind, returning)}")
    elif checksums.edge_total(nodes) != written.edges[kind]:
        relinked = _relinked(kind, nodes, incoming)
        if relinked:
            lost.append(f"the edit in Cypher to the relationships of {_named(kind, relinked)}")
    return lost


def is_as_written(stored: Stored, written: Nodes) -> bool:
    """Whether the nodes of the kinds in `written` are just those."""
    if stored.additions:
        return False
    return Checksums.of({kind: stored.nodes[kind] for kind in written}) == Checksums.of(written)


def _differences(stored: Nodes, incoming: Nodes) -> list[str]:
    """Where it is known only that something was edited, any difference from the files may be that edit."""
    lost = []
    for kind, nodes in stored.items():
        changed = _beyond(nodes, [node.checksum for node in incoming[kind]])
        differing = [*changed, *_elsewhere(kind, incoming[kind], nodes), *_relinked(kind, nodes, incoming[kind])]
        if differing:
            lost.append(f"what may be an edit in Cypher to {_named(kind, differing)}")
    return lost


def _beyond(nodes: list[Node], sums: list[int]) -> list[Node]:
    """The nodes that have none of these checksums."""
    return _unmatched(nodes, lambda node: node.checksum, sums)


def _elsewhere(kind: str, nodes: list[Node], others: list[Node]) -> list[Node]:
    """The nodes in whose place there is none of the others."""
    return _unmatched(nodes, lambda node: _place(kind, node), [_place(kind, other) for other in others])


def _unmatched(nodes: list[Node], mark_of: Callable[[Node], Hashable], marks: Iterable[Hashable]) -> list[Node]:
    """The nodes that are left when each mark has accounted for one."""
    unused = Counter(marks)
    left = []
    for node in nodes:
        mark = mark_of(node)
        unused[mark] -= 1
        if unused[mark] < 0:
            left.append(node)
    return left


def _relinked(kind: str, nodes: list[Node], incoming: list[Node]) -> list[Node]:
    """The nodes whose edges would change. The one after a deleted node has lost its edges to it, and needs new ones."""
    offered = {(_place(kind, node), *sorted(node.edges)) for node in incoming}
    keys = {node.key for node in nodes} | {-1}
    after_no_gap = [node for node in nodes if not isinstance(node.key, int) or node.key - 1 in keys]
    return [node for node in after_no_gap if (_place(kind, node), *sorted(node.edges)) not in offered]


def _place(kind: str, node: Node) -> str:
    if kind == "recording":
        return next(iter(node.properties))
    values = [node.properties[name] for name in _PLACE[kind] if name in node.properties]
    return " ".join(f"at {value:.10g} s" if isinstance(value, float) else str(value) for value in values)


def _named(kind: str, nodes: list[Node]) -> str:
    what = "properties" if kind == "recording" else kind
    places = dict.fromkeys(_place(kind, node) for node in nodes)
    return f"its {what} ({some(list(places), 4)})"
