"""Writing a study to files."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from teamdb.errors import TeamdbError, nearest
from teamdb.exchange.tidy import read_tables
from teamdb.store.reading.catalog import Study, find_study
from teamdb.store.reading.steady import read_steadily
from teamdb.store.reading.voice_rates import refuse_mixed_voice
from teamdb.system.files import file_name, replacing
from teamdb.system.inert import for_spreadsheet

if TYPE_CHECKING:
    from teamdb.store.database import Database

FORMATS = ("csv", "parquet", "graphml", "tensors")

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

Writers = dict[str, Callable[[Path], object]]


def export(
    db: Database,
    out: str | Path | None = None,
    *,
    study: str | None = None,
    recording: str | None = None,
    format: str = "csv",
    action: str | None = None,
    force: bool = False,
) -> list[Path]:
    """Write a study, or one recording, into the folder `out`, and return the files. None is overwritten unasked.

    `csv` and `parquet` give the tables of `tables`, `graphml` the time-expanded graph, and `tensors` a safetensors file
    of segments for the study and for each target.
    """
    if (kind := format.lower()) not in FORMATS:
        raise TeamdbError(f"There is no export format {format}. {nearest(format, FORMATS)}")
    study_name = find_study(db, study, recording=recording).name
    folder = Path(out or f"{file_name(study_name)}-export")

    def write_drafts(drafts: Path, current: Study) -> list[str]:
        writers = _writers(db, current, kind, recording, action)
        if not force and (taken := [name for name in writers if (folder / name).exists()]):
            raise TeamdbError(f"{folder} already has {', '.join(taken)}. Choose another folder, or add --force.")
        for name, writer in writers.items():
            writer(drafts / name)
        return list(writers)

    # The files wait on the same disk until all are known to be of one version. Tensors may not fit in memory together.
    nearest_folder = next(path for path in (folder, *folder.absolute().parents) if path.is_dir())
    with TemporaryDirectory(prefix=".teamdb-export-", dir=nearest_folder) as drafts:
        names = read_steadily(db, study_name, partial(write_drafts, Path(drafts)), recording=recording)
        for name in names:
            with replacing(folder / name) as draft:
                Path(drafts, name).replace(draft)
    return [folder / name for name in names]


def _writers(db: Database, study: Study, kind: str, recording: str | None, action: str | None) -> Writers:
    if kind == "tensors":
        refuse_mixed_voice(db, study)
        return _tensors(db, study, recording)
    frames = read_tables(db, study, recording=recording, action=action)
    if kind == "graphml":
        return {"graph.graphml": partial(_graphml, frames)}
    write = write_csv if kind == "csv" else _parquet
    return {f"{name}.{kind}": partial(write, frame) for name, frame in frames.items()}


def _mapped(frame: pd.DataFrame, change: Callable[[Any], Any]) -> pd.DataFrame:
    """The frame with `change` applied to the cells of every column that is not numbers."""
    changed = {name: frame[name].map(change, na_action="ignore") for name in frame.select_dtypes(["object", "str"])}
    return pd.DataFrame({name: changed.get(name, frame[name]) for name in frame})


def _vector(value: Any) -> Any:
    return np.frombuffer(value, "<f4").tolist() if isinstance(value, bytes | bytearray) else value


def _scalar(value: Any) -> Any:
    value = _vector(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    safe = _mapped(frame, lambda value: for_spreadsheet(value) if isinstance(value, str) else _scalar(value))
    safe.rename(columns=for_spreadsheet).to_csv(path, index=False)


def _parquet(frame: pd.DataFrame, path: Path) -> None:
    """A Parquet column has one type, so one that holds both words and numbers, such as ratings, becomes text."""
    frame = _mapped(frame, _vector)
    for name in frame.select_dtypes("object", exclude="str"):
        if len(kinds := set(map(type, frame[name].dropna()))) > 1 and str in kinds:
            frame[name] = frame[name].map(str, na_action="ignore")
    frame.to_parquet(path, index=False)


def _graphml(frames: dict[str, pd.DataFrame], path: Path) -> None:
    import networkx

    def clean(value: Any) -> Any:
        return _NOT_XML.sub("\ufffd", value) if isinstance(value, str) else _scalar(value)

    graph = networkx.DiGraph()
    nodes: dict[tuple[str, str, int], str] = {}
    for state in _mapped(frames["states"], clean).to_dict("records") if "states" in frames else ():
        nodes[state["recording"], state["member"], state["t"]] = node = f"n{len(nodes)}"
        graph.add_node(node)
        graph.nodes[node].update({name: value for name, value in state.items() if pd.notna(value)})
    for edge in _mapped(frames["edges"], clean).itertuples() if "edges" in frames else ():
        ends = (edge.recording, edge.source, edge.source_t), (edge.recording, edge.target, edge.target_t)
        graph.add_edge(nodes[ends[0]], nodes[ends[1]], type=edge.type)
    networkx.write_graphml(graph, path, infer_numeric_types=True)


def _tensors(db: Database, study: Study, recording: str | None) -> Writers:
    from teamdb.learn.data.archive import save
    from teamdb.learn.materialize import graphs

    def write(target: str | None, path: Path) -> None:
        save(graphs(db, study.name, recording=recording, target=target), path, simulated=study.simulated)

    named = {f"segments-{number}-{file_name(name)}": name for number, name in enumerate(study.targets, 1)}
    plain = {f"segments-{file_name(name)}": name for name in study.targets}
    files = {"segments": None, **(plain if len(set(map(str.lower, plain))) == len(named) else named)}
    return {f"{stem}.safetensors": partial(write, target) for stem, target in files.items()}
