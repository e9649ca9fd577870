"""A recording's members and what they said, as far as a page may show them."""

from collections import Counter
from dataclasses import dataclass

from teamdb.reports.rendering.words import member_label, spaced
from teamdb.store.database import Database, Row


@dataclass(frozen=True)
class Cast:
    """Each member has a `label` for charts and tables, and a `short` one for transcripts."""

    members: list[Row]
    utterances: list[Row]
    timed: bool

    def short(self, name: str) -> str:
        return next((member["short"] for member in self.members if member["name"] == name), spaced(name))

    def called(self, name: str) -> str:
        """A member, or a role, as in a sentence."""
        short = self.short(name)
        roles = {spaced(member["role"]) for member in self.members if member["role"]}
        return f"the {short}" if short in roles else short


def read_cast(db: Database, study: str, recording: str, *, anonymous: bool) -> Cast:
    members = read_members(db, study, recording, anonymous=anonymous)
    timed = any(member["speech_s"] for member in members)
    measure = "speech_s" if timed else "utterances"
    total = sum(member[measure] for member in members) or 1
    members = [member | {"share": member[measure] / total} for member in members]
    return Cast(members, db.read("graph/utterances", study=study, recording=recording), timed)


def read_members(db: Database, study: str, recording: str, *, anonymous: bool) -> list[Row]:
    """Anonymous members go by their role, numbered where it repeats, in an order that does not follow their names."""
    members = db.read("graph/members", study=study, recording=recording)
    if anonymous:
        members.sort(key=lambda member: (not member["leader"], member["role"] or "~", member["speaking"]))
    holders = Counter(member["role"] for member in members)
    seen = Counter[str | None]()
    for member in members:
        name = member["name"]
        role = member["role"]
        seen[role] += 1
        if not anonymous:
            member["label"] = member_label(name, role)
        elif role and holders[role] == 1:
            member["label"] = spaced(role)
        else:
            member["label"] = f"{spaced(role or 'member')} {seen[role]}"
        member["short"] = member["label"] if anonymous or name == role else name
    return members
