"""Pairing the members of two teams."""

from teamdb.explain.editing.edits import States


def match_by_role(example: States, own: States, windows: int | None = None) -> dict[int, int]:
    """For each slot of the example, this team's slot that has the same role in the first `windows` windows.

    Where a role is repeated, or either team has no roles, members pair off in order of how often they speak.
    Otherwise a role that only one side has stays unmatched.
    """
    has_roles = all(any(member.role for member in side.members) for side in (example, own))
    mine = _by_role(own, windows, has_roles)
    return {
        theirs: slot
        for role, slots in _by_role(example, windows, has_roles).items()
        for theirs, slot in zip(slots, mine.get(role, []), strict=False)
    }


def _by_role(states: States, windows: int | None, has_roles: bool) -> dict[str | None, list[int]]:
    spoke, there = states.speaking[:windows].sum(0).tolist(), states.present[:windows].sum(0).tolist()
    slots: dict[str | None, list[int]] = {}
    for slot in sorted(range(len(states.members)), key=lambda slot: -spoke[slot]):
        if there[slot]:
            slots.setdefault(states.members[slot].role if has_roles else None, []).append(slot)
    return slots
