"""Graphs in a safetensors file, which opens on a machine that has no database."""

import json
from dataclasses import asdict
from pathlib import Path

import safetensors.torch

from teamdb.learn.data.graphs import Column, Graphs, Member
from teamdb.segments import Segment
from teamdb.targets import Target

_TENSORS = ("values", "present", "broadcast", "identity")


def save(graphs: Graphs, path: str | Path, *, simulated: bool = False) -> None:
    described = {
        "columns": [column.to_json() for column in graphs.columns],
        "segments": list(map(asdict, graphs.segments)),
        "members": graphs.members,
        "teams": graphs.teams,
        "target": graphs.target and asdict(graphs.target),
        "window_s": graphs.window_s,
        "simulated": simulated,
    }
    tensors = {name: getattr(graphs, name).contiguous() for name in _TENSORS}
    safetensors.torch.save_file(tensors, path, {name: json.dumps(value) for name, value in described.items()})


def read_tensors(path: str | Path) -> Graphs:
    """Read the graphs that `teamdb export --format tensors` wrote. This needs no database.

    Args:
        path: One of the export's .safetensors files.
    Returns:
        What `graphs` gives for that study and target.
    """
    with safetensors.safe_open(path, "pt") as file:
        described = {name: json.loads(text) for name, text in file.metadata().items()}
        tensors = {name: file.get_tensor(name) for name in _TENSORS}
    rosters = [
        tuple(Member(name, role, tuple(thresholds)) for name, role, thresholds in roster)
        for roster in described["members"]
    ]
    return Graphs(
        **tensors,
        columns=tuple(map(Column.from_json, described["columns"])),
        segments=tuple(Segment(**segment) for segment in described["segments"]),
        members=tuple(rosters),
        window_s=described["window_s"],
        teams=described["teams"],
        target=described["target"] and Target.from_json(described["target"]),
    )
