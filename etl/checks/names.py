"""Matching the names in a study's sheets to those in its transcripts, whatever their case or spacing."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath

import pandas as pd

from teamdb.errors import nearest, some
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.source import Source
from teamdb.names import folded

_TEXTS = ["recording", "member", "text", "addressee", "role", "team", "person", "rater", "value"]
_EVERYONE = ("all", "everyone", "everybody", "group", "team", "room", "0", "-", "na", "n/a")


def tidy(source: Source) -> None:
    """One form for text that looks the same: accents composed, as macOS does not, and no-break spaces plain."""
    for table in source.tables.values():
        for column in table.columns.intersection(_TEXTS):
            table[column] = table[column].map(_tidied).astype(table[column].dtype)


def _tidied(text: object) -> object:
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ") if isinstance(text, str) else text


def spellings(names: pd.Series) -> dict[str, str]:
    """The commonest spelling of each name, by its folded form."""
    chosen: dict[str, str] = {}
    for name, _ in Counter(names.tolist()).most_common():
        chosen.setdefault(folded(name), name)
    return chosen


def respelled(names: pd.Series, known: dict[str, str] | None = None) -> pd.Series:
    """Each name in its `known` spelling, or without those, in its commonest one."""
    known = spellings(names) if known is None else known
    changes = {name: known[folded(name)] for name in names.unique() if known.get(folded(name), name) != name}
    return names.replace(changes) if changes else names


def match_recordings(source: Source, reading: Reading, unreadable: Iterable[str]) -> None:
    """Give every sheet's rows the name of a transcript's recording. Rows that match none are faults."""
    utterances = source.tables["utterances"]
    known = spellings(utterances["recording"])
    utterances["recording"] = respelled(utterances["recording"], known)
    # A transcript that could not be read already has its fault, and its rows in the sheets need no second one.
    excused = {folded(PurePath(file).stem) for file in unreadable}
    for kind, table in source.tables.items():
        if kind == "utterances":
            continue
        matched = {}
        for name, rows in table.groupby("recording", sort=False):
            key = folded(str(name))
            match = known.get(key) or known.get(key.rpartition(".")[0])
            if match or (not name and len(known) == 1):
                matched[name] = match or next(iter(known.values()))
            elif name and key not in excused:
                cause = f"no transcript has the recording {name}. {nearest(str(name), known.values())}"
                reading.fault(rows["file"].iloc[0], rows["line"].iloc[0], cause)
            elif not name and kind != "members" and rows["file"].iloc[0] not in {p.file for p in reading.problems}:
                reading.fault(rows["file"].iloc[0], None, "the study has several recordings: add a recording column.")
        shared = table[table["recording"] == ""] if kind == "members" and "" not in matched else table[:0]
        kept = table[table["recording"].isin(matched)]
        parts = [kept.assign(recording=kept["recording"].map(matched)), _where_they_speak(shared, utterances, reading)]
        source.tables[kind] = pd.concat([part for part in parts if len(part)] or [table[:0]], ignore_index=True)
    for kind, columns in {"members": ("role", "team", "person"), "ratings": ("rater",)}.items():
        for column in columns if kind in source.tables else ():
            source.tables[kind][column] = respelled(source.tables[kind][column])


def _where_they_speak(roster: pd.DataFrame, utterances: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """A roster with no recording column describes its members in each recording in which they speak."""
    if roster.empty:
        return roster
    speakers = utterances[["recording", "member"]].drop_duplicates()
    speakers = speakers.assign(key=speakers["member"].map(folded))
    roster = roster.drop(columns="recording").assign(key=roster["member"].map(folded))
    for row in roster[~roster["key"].isin(speakers["key"])].to_dict("records"):
        cause = f"no transcript has the speaker {row['member']}. {nearest(row['member'], speakers['member'])}"
        reading.fault(row["file"], row["line"], cause)
    return roster.merge(speakers[["recording", "key"]].drop_duplicates(), on="key").drop(columns="key")


def match_members(recording: str, tables: dict[str, pd.DataFrame], reading: Reading) -> None:
    """Give one recording's members one spelling in all its tables. Names that match nobody are faults."""
    speakers = spellings(tables["utterances"]["member"])
    speakers.pop("", None)
    listed = spellings(tables["members"]["member"]) if "members" in tables else {}
    known = {**speakers, **listed} if listed else speakers
    for kind, table in tables.items():
        if "member" in table:
            tables[kind] = table.assign(member=respelled(table["member"], known))
    match_addressees(recording, tables, known, reading)

    unlisted = [name for key, name in speakers.items() if listed and key not in listed]
    silent = [name for key, name in listed.items() if key and key not in speakers]
    if unlisted and silent:
        # Someone may be silent throughout, but beside a speaker whom the roster lacks that is likelier a misspelling.
        roster = tables["members"]
        for row in roster[roster["member"].isin(silent)].drop_duplicates("member").to_dict("records"):
            reading.fault(
                row["file"],
                row["line"],
                f"{row['member']} never speaks in {recording}, which has speakers that are not listed here. "
                f"{nearest(row['member'], unlisted)}\nIf they are different people, list those speakers too.",
            )
    elif unlisted:
        reading.notes.append(f"{recording}: not in the members sheet, so without a role: {', '.join(unlisted)}.")

    for kind in sorted(tables.keys() - {"utterances", "members"}):
        if "member" in (table := tables[kind]):
            strangers = table[~table["member"].isin([*known.values(), ""])].drop_duplicates("member")
            for row in strangers.to_dict("records"):
                cause = f"{recording} has no member {row['member']}. {nearest(row['member'], known.values())}"
                reading.fault(row["file"], row["line"], cause)


def match_addressees(
    recording: str, tables: dict[str, pd.DataFrame], members: dict[str, str], reading: Reading
) -> None:
    """An addressee is a member, given by name or by a role that only they have, or `all`."""
    addressees = tables["utterances"]["addressee"]
    if not addressees.any():
        return
    known = dict.fromkeys(_EVERYONE, "all")
    if "members" in tables:
        holders = tables["members"][["role", "member"]].drop_duplicates().drop_duplicates("role", keep=False)
        known |= {folded(role): member for role, member in holders.itertuples(index=False) if role}
    known |= members
    tables["utterances"]["addressee"] = respelled(addressees, known)
    if strangers := [name for name in addressees.unique() if name and folded(name) not in known]:
        reading.notes.append(f"{recording}: these addressees are not members: {some(strangers)}.")
