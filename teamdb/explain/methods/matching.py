"""Pairing the members of two teams."""

from collections import defaultdict

from teamdb.explain.editing.states import States


def match_by_role(example: States, team: States, windows: int | None = None) -> dict[int, int]:
    """For each slot of the example, this team's slot that has the same role in the first `windows` windows.

    Where a role is repeated, or either team has no roles, members pair off in order of how often they speak.
    Otherwise a role that only one side has stays unmatched.
    """
    has_roles = all(any(member.role for member in side.members) for side in (example, team))
    our_slots = _slots_by_role(team, windows, has_roles)
    partners: dict[int, int] = {}
    for role, their_slots in _slots_by_role(example, windows, has_roles).items():
        partners.update(zip(their_slots, our_slots[role], strict=False))
    return partners


def _slots_by_role(states: States, windows: int | None, has_roles: bool) -> dict[str | None, list[int]]:
    windows_spoken = states.speaking[:windows].sum(0).tolist()
    windows_present = states.present[:windows].sum(0).tolist()
    slots = defaultdict(list)
    for slot in sorted(range(len(states.members)), key=lambda slot: -windows_spoken[slot]):
        if windows_present[slot]:
            slots[states.members[slot].role if has_roles else None].append(slot)
    return slots
