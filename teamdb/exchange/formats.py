"""Writing tables as CSV, Parquet and GraphML."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from teamdb.system.inert import for_spreadsheet

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula is made harmless, and lists become JSON."""
    _with_cells(frame, _csv_cell).rename(columns=for_spreadsheet).to_csv(path, index=False)


def write_parquet(frame: pd.DataFrame, path: Path) -> None:
    """A Parquet column has one type, so one that holds both words and numbers, such as ratings, becomes text."""
    frame = _with_cells(frame, _unpacked)
    for name in frame.select_dtypes("object", exclude="str"):
        types = {type(cell) for cell in frame[name].dropna()}
        if str in types and len(types) > 1:
            frame[name] = frame[name].map(str, na_action="ignore")
    frame.to_parquet(path, index=False)


def write_graphml(frames: dict[str, pd.DataFrame], path: Path) -> None:
    """The graph of the tables `states` and `edges`, either of which may be absent."""
    import networkx

    states = _with_cells(frames.get("states", pd.DataFrame()), _xml_cell)
    edges = _with_cells(frames.get("edges", pd.DataFrame()), _xml_cell)
    graph = networkx.DiGraph()
    node_ids: dict[tuple[str, str, int], str] = {}
    for state in states.to_dict("records"):
        node_id = f"n{len(node_ids)}"
        node_ids[state["recording"], state["member"], state["t"]] = node_id
        graph.add_node(node_id)
        graph.nodes[node_id].update({name: value for name, value in state.items() if pd.notna(value)})
    for edge in edges.itertuples():
        source = node_ids[edge.recording, edge.source, edge.source_t]
        target = node_ids[edge.recording, edge.target, edge.target_t]
        graph.add_edge(source, target, type=edge.type)
    networkx.write_graphml(graph, path, infer_numeric_types=True)


def _with_cells(frame: pd.DataFrame, change: Callable[[Any], Any]) -> pd.DataFrame:
    """The frame with `change` applied to the cells of every column that is not numbers."""
    changed = {name: frame[name].map(change, na_action="ignore") for name in frame.select_dtypes(["object", "str"])}
    return pd.DataFrame({name: changed.get(name, frame[name]) for name in frame})


def _csv_cell(value: Any) -> Any:
    return for_spreadsheet(value) if isinstance(value, str) else _scalar(value)


def _xml_cell(value: Any) -> Any:
    return _NOT_XML.sub("\ufffd", value) if isinstance(value, str) else _scalar(value)


def _scalar(value: Any) -> Any:
    value = _unpacked(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value


def _unpacked(value: Any) -> Any:
    """A vector is stored as the bytes of its 32-bit floats."""
    return np.frombuffer(value, "<f4").tolist() if isinstance(value, bytes | bytearray) else value
