"""Graphs in a safetensors file, which opens on a machine that has no database."""

import json
from dataclasses import asdict
from pathlib import Path

import safetensors.torch

from teamdb.features import Feature
from teamdb.learn.data.graphs import Column, Graphs, Member
from teamdb.segments import Segment
from teamdb.targets import Target

_TENSORS = ("values", "present", "broadcast", "identity")


def save(graphs: Graphs, path: str | Path, *, simulated: bool = False) -> None:
    described = {
        "columns": [[asdict(column.feature), column.part] for column in graphs.columns],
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
    """The graphs that `teamdb export --format tensors` wrote."""
    with safetensors.safe_open(path, "pt") as file:
        described = {name: json.loads(text) for name, text in file.metadata().items()}
        return Graphs(
            **{name: file.get_tensor(name) for name in _TENSORS},
            columns=tuple(Column(Feature(**feature), part) for feature, part in described["columns"]),
            segments=tuple(Segment(**segment) for segment in described["segments"]),
            members=tuple(
                tuple(Member(name, role, tuple(voice)) for name, role, voice in own) for own in described["members"]
            ),
            window_s=described["window_s"],
            teams=described["teams"],
            target=described["target"] and Target.from_json(described["target"]),
        )
