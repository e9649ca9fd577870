"""Matching the names in a study's sheets to those in its transcripts, whatever their case or spacing."""

import unicodedata
from collections import Counter
from pathlib import PurePath

import pandas as pd

from teamdb.errors import nearest, some
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.source import Source, Tables
from teamdb.names import folded

_TEXTS = ["recording", "member", "text", "addressee", "role", "team", "person", "rater", "value"]
_NAME_COLUMNS = [("members", "role"), ("members", "team"), ("members", "person"), ("ratings", "rater")]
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


def respelled(names: pd.Series, spelled: dict[str, str]) -> pd.Series:
    """Each name as it is `spelled`, which goes by its folded form. A name that is not there stays as it is."""
    changes = {name: spelled[folded(name)] for name in names.unique() if spelled.get(folded(name), name) != name}
    return names.replace(changes) if changes else names


def match_recordings(source: Source, reading: Reading) -> None:
    """Give every sheet's rows the name of a transcript's recording. Rows that match none are faults."""
    utterances = source.tables["utterances"]
    recordings = spellings(utterances["recording"])
    utterances["recording"] = respelled(utterances["recording"], recordings)
    # A transcript that could not be read already has its fault, and its rows in the sheets need no second one.
    unreadable = {folded(PurePath(file).stem) for file in reading.faulty_files()}
    for kind, table in source.tables.items():
        if kind == "utterances":
            continue
        matches = {}
        parts = []
        for key, rows in table.groupby("recording", sort=False):
            name = str(key)
            if recording := _recording_meant(name, recordings):
                matches[name] = recording
            elif not name and kind == "members":
                parts.append(_where_they_speak(rows, utterances, reading))
            elif not name or folded(name) not in unreadable:
                _fault_unmatched(name, rows, recordings, reading)
        matched = table[table["recording"].isin(matches)]
        parts.insert(0, matched.assign(recording=matched["recording"].map(matches)))
        source.tables[kind] = pd.concat([part for part in parts if len(part)] or [table[:0]], ignore_index=True)
    for kind, column in _NAME_COLUMNS:
        if kind in source.tables:
            written = source.tables[kind][column]
            source.tables[kind][column] = respelled(written, spellings(written))


def _recording_meant(name: str, recordings: dict[str, str]) -> str | None:
    """A sheet may give a recording's name with its file's suffix, and need give none if there is only one."""
    if not name and len(recordings) == 1:
        return next(iter(recordings.values()))
    return recordings.get(folded(name)) or recordings.get(folded(name).rpartition(".")[0])


def _fault_unmatched(name: str, rows: pd.DataFrame, recordings: dict[str, str], reading: Reading) -> None:
    file = rows["file"].iloc[0]
    if name:
        cause = f"no transcript has the recording {name}. {nearest(name, recordings.values())}"
        reading.fault(file, rows["line"].iloc[0], cause)
    elif file not in reading.faulty_files():
        reading.fault(file, None, "the study has several recordings: add a recording column.")


def _where_they_speak(roster: pd.DataFrame, utterances: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """A roster with no recording column describes its members in each recording in which they speak."""
    speakers = utterances[["recording", "member"]].drop_duplicates()
    speakers = speakers.assign(key=speakers["member"].map(folded))
    roster = roster.drop(columns="recording").assign(key=roster["member"].map(folded))
    for row in roster[~roster["key"].isin(speakers["key"])].to_dict("records"):
        cause = f"no transcript has the speaker {row['member']}. {nearest(row['member'], speakers['member'])}"
        reading.fault(row["file"], row["line"], cause)
    return roster.merge(speakers[["recording", "key"]].drop_duplicates(), on="key").drop(columns="key")


def match_members(recording: str, tables: Tables, reading: Reading) -> None:
    """Give one recording's members one spelling in all its tables. Names that match nobody are faults."""
    speakers = spellings(tables["utterances"]["member"])
    speakers.pop("", None)
    listed = spellings(tables["members"]["member"]) if "members" in tables else {}
    members = speakers | listed
    for kind, table in tables.items():
        if "member" in table:
            tables[kind] = table.assign(member=respelled(table["member"], members))
    match_addressees(recording, tables, members, reading)
    if listed:
        unlisted = [name for key, name in speakers.items() if key not in listed]
        silent = [name for key, name in listed.items() if key and key not in speakers]
        _check_unlisted(recording, tables["members"], unlisted, silent, reading)
    for kind in sorted(tables.keys() - {"utterances", "members"}):
        if "member" in tables[kind]:
            _fault_strangers(recording, tables[kind], list(members.values()), reading)


def _check_unlisted(
    recording: str, roster: pd.DataFrame, unlisted: list[str], silent: list[str], reading: Reading
) -> None:
    """Someone may be silent throughout, but beside a speaker whom the roster lacks that is likelier a misspelling."""
    if not unlisted:
        return
    if not silent:
        reading.notes.append(f"{recording}: not in the members sheet, so without a role: {', '.join(unlisted)}.")
    for row in roster[roster["member"].isin(silent)].drop_duplicates("member").to_dict("records"):
        reading.fault(
            row["file"],
            row["line"],
            f"{row['member']} never speaks in {recording}, which has speakers that are not listed here. "
            f"{nearest(row['member'], unlisted)}\nIf they are different people, list those speakers too.",
        )


def _fault_strangers(recording: str, table: pd.DataFrame, members: list[str], reading: Reading) -> None:
    strangers = table[~table["member"].isin([*members, ""])].drop_duplicates("member")
    for row in strangers.to_dict("records"):
        cause = f"{recording} has no member {row['member']}. {nearest(row['member'], members)}"
        reading.fault(row["file"], row["line"], cause)


def match_addressees(recording: str, tables: Tables, members: dict[str, str], reading: Reading) -> None:
    """An addressee is a member, given by name or by a role that only they have, or `all`."""
    addressees = tables["utterances"]["addressee"]
    if not addressees.any():
        return
    meanings = dict.fromkeys(_EVERYONE, "all")
    if "members" in tables:
        holders = tables["members"][["role", "member"]].drop_duplicates().drop_duplicates("role", keep=False)
        meanings |= {folded(role): member for role, member in holders.itertuples(index=False) if role}
    meanings |= members
    tables["utterances"]["addressee"] = respelled(addressees, meanings)
    strangers = [name for name in addressees.unique() if name and folded(name) not in meanings]
    if strangers:
        reading.notes.append(f"{recording}: these addressees are not members: {some(strangers)}.")
