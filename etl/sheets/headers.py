"""Telling what a column is from its header."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

# The names that people give each column, the likeliest first.
_MEMBER = "speaker speaker_name speaker_id speaker_label participant participant_id who actor sender author user name"
ALIASES = {
    field: names.split()
    for field, names in {
        "recording": "recording recording_id recording_name meeting meeting_id session session_id conversation "
        "conversation_id case case_id",
        "speaker": f"speaker member {_MEMBER} talker person role",
        "member": f"member member_id member_name {_MEMBER}",
        "start": "start start_time starttime begin begin_time onset time_start tmin",
        "end": "end end_time endtime stop stop_time finish offset time_end tmax",
        "duration": "duration dur length",
        "time": "time timestamp time_stamp datetime date_time sent",
        "text": "text utterance transcript transcription sentence message content speech",
        "addressee": "addressee receiver recipient to",
        "role": "role",
        "team": "team team_id group group_id",
        "person": "person person_id",
        "leader": "leader is_leader",
        "joined": "joined join entered arrived",
        "left": "left leave exited",
        "rater": "rater rater_id annotator coder observer judge",
        "x": "x pos_x position_x",
        "y": "y pos_y position_y",
        "action": "action predicate verb",
        "object": "object tool instrument",
    }.items()
}
REMARKS = ("note", "notes", "comment", "comments", "remark", "remarks")
TIMES = ("start", "end", "duration", "time", "joined", "left")
_UNIT_S = {
    suffix: unit_s
    for unit_s, suffixes in {
        1.0: "s sec secs seconds ss_msec hh_mm_ss hh_mm_ss_ms mm_ss utc",
        0.001: "ms msec millis milliseconds",
        60.0: "min mins minutes",
    }.items()
    for suffix in suffixes.split()
}
_FIRST_WORDS = {alias.partition("_")[0] for aliases in ALIASES.values() for alias in aliases}


@dataclass(frozen=True)
class Column:
    """`header` is as the user wrote it. `unit_s` is how many seconds a plain number in a time column stands for."""

    index: int
    header: str
    unit_s: float = 1.0

    @property
    def name(self) -> str:
        return snake_case(self.header)


def snake_case(header: str) -> str:
    """
    >>> snake_case(" Survival Item "), snake_case("Start (s)")
    ('survival_item', 'start_s')
    """
    return re.sub(r"[\W_]+", "_", header.casefold()).strip("_")


def recognize(headers: list[str], fields: tuple[str, ...], renamed: dict[str, str]) -> dict[str, Column]:
    """The column of each field that has one. `renamed` gives a study's own header for a field, which comes first."""
    names = [snake_case(header) for header in headers]
    # Most rows that are tried as a header are not one, and begin no cell as any column's name does.
    first_words = {name.partition("_")[0] for name in names}
    renamed_words = (snake_case(header).partition("_")[0] for header in renamed.values())
    if first_words.isdisjoint(_FIRST_WORDS) and first_words.isdisjoint(renamed_words):
        return {}

    columns: dict[str, Column] = {}
    for field, alias in _aliases_in_order(fields, renamed):
        if field in columns:
            continue
        for index, name in enumerate(names):
            fits = name == alias or (field in TIMES and _is_with_unit(name, alias))
            if fits and all(column.index != index for column in columns.values()):
                columns[field] = Column(index, headers[index], _unit_s(name) if field in TIMES else 1.0)
                break
    return columns


def _aliases_in_order(fields: tuple[str, ...], renamed: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Each field with each name that it may have, the study's own first. What names the speaker names a member too."""
    for field in fields:
        header = renamed.get(field)
        if not header and field == "member":
            header = renamed.get("speaker")
        if header:
            yield field, snake_case(header)
    for field in fields:
        for alias in ALIASES[field]:
            yield field, alias


def _is_with_unit(name: str, alias: str) -> bool:
    return name.startswith(f"{alias}_") and name.removeprefix(f"{alias}_").removeprefix("in_") in _UNIT_S


def _unit_s(name: str) -> float:
    suffix = max((suffix for suffix in _UNIT_S if name.endswith(f"_{suffix}")), key=len, default="s")
    return _UNIT_S[suffix]
