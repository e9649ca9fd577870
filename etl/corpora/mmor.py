"""MM-OR (Özsoy et al., 2025): roles, presence and actions from its scene graphs, joined to the user's diarization.

The folder is a study folder, with a transcript for each take, that also holds the corpus's own files.
"""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from teamdb.errors import nearest
from teamdb.etl.audio.files import audio_table
from teamdb.etl.features.windows import merged
from teamdb.etl.folder import entry, read_source
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.source import Row, Source, Tables, table
from teamdb.etl.sheets.headers import snake_case
from teamdb.names import folded

STAFF = ("head_surgeon", "assistant_surgeon", "nurse", "circulator", "anaesthetist", "mps", "student")

_FULL_NAMES = {"anest": "anaesthetist", "ot": "operating_table", "ae": "anesthesia_equipment"}
# Someone who is in no triplet for a while may only be standing by, so a stay ends after this long.
_ABSENT_AFTER_MS = 120_000
_LONGEST_FRAME_MS = 3_000
_INDEX = "timestamp_to_pcd_and_frames_list"

# Subject, predicate and object.
Triplet = tuple[str, str, str]
# For each frame id, its scene graph.
Frames = dict[int, list[Triplet]]


@dataclass(frozen=True)
class _Take:
    """The scene graphs of one recording, in order of time. `file` is the index that gives their times."""

    triplets: list[list[Triplet]]
    start_ms: np.ndarray  # [frame]
    end_ms: np.ndarray  # [frame]
    file: str


def read(path: Path, reading: Reading) -> Source:
    splits = sorted({*path.glob("relationships*.json*"), *path.glob("*/relationships_*.json*")})
    if not entry(path, "transcripts"):
        reading.fault(path.name, None, "MM-OR has no speakers. Put your diarization of each take in transcripts/.")
        reading.finish()
    source = read_source(path, reading, skip=[*splits, path / "classes.txt", path / "relationships.txt"])
    reading.finish()
    labelled = _split_files(splits, reading)
    roster = source.tables.pop("members", None)
    with_spans = set(source.tables["spans"]["recording"]) if "spans" in source.tables else set()

    for key, speech in source.tables["utterances"].groupby("recording"):
        recording = str(key)
        name = recording.removesuffix("_MMOR")
        with reading.attempt(path):
            take = _take(path, name, labelled, speech["file"].iloc[0], reading)
            if take is None:
                continue
            tables = _tables(take, speech, _described(roster, recording), reading)
            if recording not in with_spans:
                tables["spans"] = table(_bridged(take.start_ms, take.end_ms), take.file)
            sound = path / "take_audios" / f"{name}.mp3"
            if sound.exists() and not entry(path, "audio"):
                tables["audio"] = audio_table(sound, recording, "", reading)
            for kind, rows in tables.items():
                source.add(kind, [rows.assign(recording=recording)])
    return source


def _take(path: Path, name: str, labelled: dict[str, Frames], transcript: str, reading: Reading) -> _Take | None:
    """None if the corpus lacks a part of it, which is a fault of its `transcript`."""
    frames = labelled.get(name) or _label_folder(_file_of_take(path, name, "relation_labels"), reading)
    if not frames:
        reading.fault(transcript, None, f"the take {name} has no scene graphs. {nearest(name, labelled)}")
        return None
    index = _file_of_take(path, name, _INDEX, ".json")
    if index is None:
        cause = f"the take {name} has no {_INDEX}.json, which comes with the full download. Frame ids are not seconds."
        reading.fault(transcript, None, cause)
        return None

    frame_ids = sorted(frames)
    try:
        times = _json(index, reading)
        start_ms = np.array([int(times[frame_id][0]) for frame_id in frame_ids]) * 1000
    except (IndexError, KeyError, TypeError, ValueError):
        cause = f"this does not give a second for every frame of {name}, up to {frame_ids[-1]}."
        raise reading.unreadable(index, cause) from None
    until_next_ms = np.diff(start_ms, append=start_ms[-1] + 1000)
    end_ms = start_ms + np.clip(until_next_ms, 0, _LONGEST_FRAME_MS)
    return _Take([frames[frame_id] for frame_id in frame_ids], start_ms, end_ms, reading.name(index))


def _described(roster: pd.DataFrame | None, recording: str) -> dict[str, Row]:
    """The members sheet's rows for this recording, by each member's folded name."""
    if roster is None:
        return {}
    rows = roster[roster["recording"].map(folded).isin(["", folded(recording)])]
    return {folded(row["member"]): row for row in rows.to_dict("records")}


def _tables(take: _Take, speech: pd.DataFrame, described: dict[str, Row], reading: Reading) -> Tables:
    """The take's members and actions. Someone on the staff who never speaks is named after their role."""
    roles = _roles(speech, described, reading)
    member_in_role = {role: role for role in STAFF} | {role: member for member, role in roles.items()}
    frames_showing = _frames_showing(take, member_in_role)
    team = next((row["team"] for row in described.values() if row["team"]), "")
    stays = []
    for member in sorted({*frames_showing, *roles}):
        role = roles.get(member, member)
        person = described.get(folded(member), {}).get("person", "")
        who = {"member": member, "role": role, "team": team, "person": person, "leader": role == "head_surgeon"}
        # A member is there while they are seen or heard.
        seen = frames_showing.get(member, [])
        heard = speech[speech["member"] == member]
        start_ms = np.r_[take.start_ms[seen], heard["start_ms"]]
        end_ms = np.r_[take.end_ms[seen], heard["end_ms"]]
        stays += [span | who for span in _bridged(start_ms, end_ms)]
    return {"members": table(stays, take.file), "actions": table(_actions(take, member_in_role), take.file)}


def _roles(speech: pd.DataFrame, described: dict[str, Row], reading: Reading) -> dict[str, str]:
    """Each speaker's role, from the members sheet or else from their name."""
    roles = {}
    for row in speech[speech["member"] != ""].drop_duplicates("member").to_dict("records"):
        member = row["member"]
        description = described.get(folded(member), {})
        roles[member] = snake_case(description.get("role") or member)
        if roles[member] not in STAFF and not description:
            cause = f"{member} is not one of MM-OR's roles. {nearest(member, STAFF)}"
            reading.fault(row["file"], row["line"], f"{cause}\nRename the speaker, or give their role in members.csv.")
    return roles


def _frames_showing(take: _Take, member_in_role: dict[str, str]) -> dict[str, list[int]]:
    frames: dict[str, list[int]] = {}
    for frame, triplets in enumerate(take.triplets):
        entities = {entity for subject, _, thing in triplets for entity in (subject, thing)}
        for role in entities.intersection(STAFF):
            frames.setdefault(member_in_role[role], []).append(frame)
    return frames


def _actions(take: _Take, member_in_role: dict[str, str]) -> list[Row]:
    actions = []
    for start_ms, end_ms, triplets in zip(take.start_ms, take.end_ms, take.triplets, strict=True):
        for subject, predicate, thing in triplets:
            if subject in STAFF:
                action = {"member": member_in_role[subject], "action": predicate, "object": thing}
                actions.append({"start_ms": start_ms, "end_ms": end_ms, **action})
    return actions


def _bridged(start_ms: np.ndarray, end_ms: np.ndarray) -> list[Row]:
    """The spans, joined across gaps that are too short to be an absence."""
    starts, padded_ends = merged(start_ms, end_ms + _ABSENT_AFTER_MS)
    ends = padded_ends - _ABSENT_AFTER_MS
    return [{"start_ms": float(start), "end_ms": float(end)} for start, end in zip(starts, ends, strict=True)]


def _file_of_take(path: Path, take: str, stem: str, suffix: str = "") -> Path | None:
    """Takes that share a folder have their name on each file."""
    candidates = [
        *(folder / f"{stem}_{take}{suffix}" for folder in sorted(path.iterdir())),
        path / take / f"{stem}{suffix}",
    ]
    return next((candidate for candidate in candidates if candidate.exists()), None)


def _json(file: Path, reading: Reading) -> Any:
    try:
        return json.loads(gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else reading.text(file))
    except (ValueError, EOFError, gzip.BadGzipFile) as error:
        raise reading.unreadable(file, "this is not whole JSON.", getattr(error, "lineno", None)) from None


def _split_files(files: list[Path], reading: Reading) -> dict[str, Frames]:
    """The repository's files, where a triplet is [subject, object, predicate]."""
    takes: dict[str, Frames] = {}
    for file in files:
        try:
            for frame in _json(file, reading):
                triplets = [(subject, predicate, thing) for subject, thing, predicate in frame["relationships"]]
                takes.setdefault(frame["take_name"].removesuffix("_MMOR"), {})[int(frame["frame_id"])] = triplets
        except (KeyError, TypeError, ValueError):
            raise reading.unreadable(file, "this is not a list of take_name, frame_id and relationships.") from None
    return takes


def _label_folder(folder: Path | None, reading: Reading) -> Frames:
    """The download's files, one for each frame, where a triplet is [subject, predicate, object] with short names."""
    if folder is None:
        return {}
    frames = {}
    for file in sorted(folder.glob("*.json")):
        try:
            triplets = _json(file, reading)["rel_annotations"]
            frames[int(file.stem)] = [
                (_full_name(subject), predicate, _full_name(thing)) for subject, predicate, thing in triplets
            ]
        except (KeyError, TypeError, ValueError):
            raise reading.unreadable(file, "this is not a frame with rel_annotations.") from None
    return frames


def _full_name(entity: str) -> str:
    return _FULL_NAMES.get(entity, entity)
