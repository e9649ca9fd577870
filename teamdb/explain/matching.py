"""Pairing the members of two teams."""

from teamdb.explain.edits import States


def match_by_role(example: States, own: States, windows: int | None = None) -> dict[int, int]:
    """For each slot of the example, this team's slot that has the same role in the first `windows` windows.

    Where a role is repeated, or nobody has one, members pair off in order of how often they speak. A role that only
    one side has stays unmatched.
    """
    mine = _by_role(own, windows)
    return {
        theirs: slot
        for role, slots in _by_role(example, windows).items()
        for theirs, slot in zip(slots, mine.get(role, []), strict=False)
    }


def _by_role(states: States, windows: int | None) -> dict[str | None, list[int]]:
    spoke, there = states.speaking[:windows].sum(0).tolist(), states.present[:windows].any(0).tolist()
    slots: dict[str | None, list[int]] = {}
    for slot in sorted(range(len(states.members)), key=lambda slot: -spoke[slot]):
        if there[slot]:
            slots.setdefault(states.members[slot].role, []).append(slot)
    return slots
