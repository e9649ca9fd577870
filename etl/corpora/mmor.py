"""MM-OR (Özsoy et al., 2025): roles, presence and actions from its scene graphs, joined to the user's diarization.

The folder is a study folder, with a transcript for each take, that also holds the corpus's own files.
"""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from teamdb.errors import nearest
from teamdb.etl.audio.files import audio_table
from teamdb.etl.features.windows import merged
from teamdb.etl.folder import entry, read_source
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.source import Source, table
from teamdb.etl.sheets.headers import snake_case
from teamdb.names import folded

STAFF = ("head_surgeon", "assistant_surgeon", "nurse", "circulator", "anaesthetist", "mps", "student")

_FULL_NAMES = {"anest": "anaesthetist", "ot": "operating_table", "ae": "anesthesia_equipment"}
# Someone who is in no triplet for a while may only be standing by, so a stay ends after this long.
_ABSENT_AFTER_MS = 120_000
_LONGEST_FRAME_MS = 3_000

# For each frame id, its (subject, predicate, object) triplets.
Frames = dict[int, list[tuple[str, str, str]]]


def read(path: Path, reading: Reading) -> Source:
    splits = sorted({*path.glob("relationships*.json*"), *path.glob("*/relationships_*.json*")})
    if not entry(path, "transcripts"):
        reading.fault(path.name, None, "MM-OR has no speakers. Put your diarization of each take in transcripts/.")
        reading.finish()
    source = read_source(path, reading, skip=[*splits, path / "classes.txt", path / "relationships.txt"])
    reading.finish()
    labelled = _split_files(splits, reading)
    given = source.tables.pop("members", None)
    parts: list[tuple[str, pd.DataFrame]] = []
    for name, speech in source.tables["utterances"].groupby("recording"):
        with reading.attempt(path):
            own = None if given is None else given[given["recording"].map(folded).isin(["", folded(str(name))])]
            parts += _take(path, str(name), labelled, speech, own, source, reading)
    for kind, part in parts:
        source.add(kind, [part])
    return source


def _take(
    path: Path,
    name: str,
    labelled: dict[str, Frames],
    speech: pd.DataFrame,
    given: pd.DataFrame | None,
    source: Source,
    reading: Reading,
) -> Iterator[tuple[str, pd.DataFrame]]:
    take = name.removesuffix("_MMOR")
    index = _own(path, take, "timestamp_to_pcd_and_frames_list", ".json")
    frames = labelled.get(take) or _label_folder(_own(path, take, "relation_labels"), reading)
    if not frames or index is None:
        lacking = (
            f"scene graphs. {nearest(take, labelled)}"
            if not frames
            else (
                "timestamp_to_pcd_and_frames_list.json, which comes with the full download. Frame ids are not seconds."
            )
        )
        reading.fault(speech["file"].iloc[0], None, f"the take {take} has no {lacking}")
        return
    ids, file = sorted(frames), reading.name(index)
    try:
        seconds = _json(index, reading)
        start = np.array([int(seconds[frame][0]) for frame in ids]) * 1000
    except (IndexError, KeyError, TypeError, ValueError):
        raise reading.unreadable(
            index, f"this does not give a second for every frame of {take}, up to {ids[-1]}."
        ) from None
    end = start + np.clip(np.diff(start, append=start[-1] + 1000), 0, _LONGEST_FRAME_MS)

    described = {folded(row["member"]): row for row in ([] if given is None else given.to_dict("records"))}
    roles = {}
    for row in speech[speech["member"] != ""].drop_duplicates("member").to_dict("records"):
        roles[row["member"]] = snake_case(described.get(folded(row["member"]), {}).get("role") or row["member"])
        if roles[row["member"]] not in STAFF and folded(row["member"]) not in described:
            cause = f"{row['member']} is not one of MM-OR's roles. {nearest(row['member'], STAFF)}"
            reading.fault(row["file"], row["line"], f"{cause}\nRename the speaker, or give their role in members.csv.")
    speakers = {role: member for member, role in roles.items()}

    seen: dict[str, list[int]] = {}
    actions = []
    for at, frame in enumerate(ids):
        for subject, predicate, thing in frames[frame]:
            for role in {subject, thing}.intersection(STAFF):
                seen.setdefault(speakers.get(role, role), []).append(at)
            if subject in STAFF:
                triplet = {"member": speakers.get(subject, subject), "action": predicate, "object": thing}
                actions.append({"recording": name, "start_ms": start[at], "end_ms": end[at], **triplet})
    team = next((row["team"] for row in described.values() if row["team"]), "")
    stays = []
    for member in sorted({*seen, *roles}):
        role, own, shown = roles.get(member, member), speech[speech["member"] == member], seen.get(member, [])
        person = described.get(folded(member), {}).get("person", "")
        who = {"member": member, "role": role, "team": team, "person": person, "leader": role == "head_surgeon"}
        times = np.r_[start[shown], own["start_ms"]], np.r_[end[shown], own["end_ms"]]
        stays += [{"recording": name, **span, **who} for span in _bridged(*times)]
    yield "members", table(stays, file)
    yield "actions", table(actions, file)
    if "spans" not in source.tables or name not in set(source.tables["spans"]["recording"]):
        yield "spans", table([{"recording": name, **span} for span in _bridged(start, end)], file)
    if (sound := path / "take_audios" / f"{take}.mp3").exists() and not entry(path, "audio"):
        yield "audio", audio_table(sound, name, "", reading)


def _bridged(start_ms: np.ndarray, end_ms: np.ndarray) -> list[dict[str, float]]:
    starts, ends = merged(start_ms, end_ms + _ABSENT_AFTER_MS)
    return [{"start_ms": float(a), "end_ms": float(b - _ABSENT_AFTER_MS)} for a, b in zip(starts, ends, strict=True)]


def _own(path: Path, take: str, stem: str, suffix: str = "") -> Path | None:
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
    frames = {}
    for file in sorted(folder.glob("*.json")) if folder else ():
        try:
            triplets = _json(file, reading)["rel_annotations"]
            frames[int(file.stem)] = [(_FULL_NAMES.get(a, a), verb, _FULL_NAMES.get(b, b)) for a, verb, b in triplets]
        except (KeyError, TypeError, ValueError):
            raise reading.unreadable(file, "this is not a frame with rel_annotations.") from None
    return frames
