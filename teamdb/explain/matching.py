"""Pairing the members of two teams."""

from teamdb.learn.tensors import Graphs


def match_by_role(example: Graphs, graph: Graphs) -> dict[int, int]:
    """For each slot of the example, the slot of the graph that has the same role.

    Where a role is repeated, or nobody has one, members pair off in order of how often they speak. A role that only
    one side has stays unmatched.
    """
    mine = _by_role(graph)
    return {
        theirs: own
        for role, slots in _by_role(example).items()
        for theirs, own in zip(slots, mine.get(role, []), strict=False)
    }


def _by_role(graph: Graphs) -> dict[str | None, list[int]]:
    spoke = graph.column("speaking")[0].nansum(0)
    slots: dict[str | None, list[int]] = {}
    for slot in sorted(range(len(graph.members[0])), key=lambda slot: -spoke[slot]):
        if graph.present[0, :, slot].any():
            slots.setdefault(graph.members[0][slot].role, []).append(slot)
    return slots
