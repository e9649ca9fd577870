"""Loading and materializing, beside the usual ways. The loaders share teamdb's reading of the files."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path

import py2neo
import torch
from harness import row, timed
from py2neo import bulk
from torch_geometric.data import Data

import teamdb
from teamdb.etl import load
from teamdb.etl.prepare import prepare
from teamdb.learn import graphs
from teamdb.learn.data.graphs import Graphs
from teamdb.store.graph import RecordingGraph
from teamdb.system import collector

_BATCH = 5_000
_SAMPLED = 100
_PARTS = {"members": "Member", "states": "MemberState", "turns": "Turn", "utterances": "Utterance", "ratings": "Rating"}
_LABELS = [f"Stock{label}" for label in ("Recording", *_PARTS.values())]


@collector.paused()
def _tables(folder: Path) -> tuple[dict, dict]:
    """The same graph as rows with an id, under labels of its own."""
    nodes = defaultdict(list)
    edges = defaultdict(list)
    for graph in prepare(folder, {}).graphs:
        name = graph.name
        nodes["StockRecording"].append({**graph.properties, "id": f"{name}/0"})
        for part, label in _PARTS.items():
            for number, node in enumerate(getattr(graph, part)):
                nodes[f"Stock{label}"].append({**node, "study": "stock", "recording": name, "id": f"{name}/{number}"})
        for (source, kind, target), pairs in _links(graph).items():
            rows = [(f"{name}/{start}", {}, f"{name}/{end}") for start, end in pairs]
            edges[f"Stock{source}", kind, f"Stock{target}"] += rows
    return nodes, edges


def _links(graph: RecordingGraph) -> dict:
    """For each kind of edge and the labels at its ends, the numbers of the nodes that it joins."""
    slots = {member["name"]: slot for slot, member in enumerate(graph.members)}
    links = {
        ("Member", "TOOK_PART_IN", "Recording"): [(slot, 0) for slot in slots.values()],
        ("Recording", "RATED", "Rating"): [(0, number) for number in range(len(graph.ratings))],
        ("MemberState", "BROADCAST", "MemberState"): graph.broadcast,
        ("MemberState", "IDENTITY", "MemberState"): graph.identity,
        ("Turn", "NEXT_TURN", "Turn"): graph.next_turn,
        ("Utterance", "FOLLOWS", "Utterance"): graph.follows,
        ("Utterance", "NEXT", "Utterance"): pairwise(range(len(graph.utterances))),
    }
    for part, kind in {"states": "HAS_STATE", "turns": "TOOK_TURN", "utterances": "SAID"}.items():
        nodes = enumerate(getattr(graph, part))
        links["Member", kind, _PARTS[part]] = [(slots[node["member"]], number) for number, node in nodes]
    return links


def _batches(rows: list) -> Iterator[list]:
    return (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH))


def _with_driver(db: teamdb.Database, folder: Path) -> None:
    nodes, edges = _tables(folder)
    for label, rows in nodes.items():
        for batch in _batches(rows):
            db.driver.execute_query(f"UNWIND $rows AS row MERGE (n:{label} {{id: row.id}}) SET n += row", rows=batch)
    for (source, kind, target), rows in edges.items():
        ends = f"MATCH (a:{source} {{id: row[0]}}), (b:{target} {{id: row[2]}})"
        for batch in _batches(rows):
            db.driver.execute_query(f"UNWIND $rows AS row {ends} MERGE (a)-[:{kind}]->(b)", rows=batch)


def _with_py2neo(db: teamdb.Database, folder: Path) -> None:
    graph = py2neo.Graph(db.uri, auth=db.auth)
    nodes, edges = _tables(folder)
    for label, rows in nodes.items():
        for batch in _batches(rows):
            bulk.create_nodes(graph.auto(), batch, labels={label})
    for (source, kind, target), rows in edges.items():
        for batch in _batches(rows):
            bulk.create_relationships(
                graph.auto(), batch, kind, start_node_key=(source, "id"), end_node_key=(target, "id")
            )


def _edges(db: teamdb.Database) -> int:
    return db.rows("MATCH ()-[e]->() RETURN count(e)", {})[1][0][0]


def loading(db: teamdb.Database, name: str, folder: Path, rounds: int) -> Iterator[dict]:
    """Each loader's best of some rounds. With none, teamdb's is timed once, alone."""
    for label in _LABELS:
        db.query(f"CREATE CONSTRAINT IF NOT EXISTS FOR (n:{label}) REQUIRE n.id IS UNIQUE", write=True)
    before = _edges(db)
    times = defaultdict(list)
    loaders = {"batched UNWIND … MERGE": _with_driver, "py2neo bulk": _with_py2neo} if rounds else {}
    for number in range(max(rounds, 1)):
        if number:
            teamdb.remove(db, name, purge=False)
        ours = timed(lambda: load(db, folder, study=name))
        times["teamdb"].append(ours)
        made = _edges(db) - before
        for baseline, loader in loaders.items():
            times[baseline].append(timed(lambda loader=loader: loader(db, folder)))
            # teamdb also links a study to its recordings and behavior classes.
            assert 0 <= 2 * made - len(ours.result) - (_edges(db) - before) <= 8
            for label in _LABELS:
                db.query(f"MATCH (n:{label}) CALL (n) {{ DETACH DELETE n }} IN TRANSACTIONS OF 2000 ROWS", write=True)
    for baseline in loaders or [""]:
        yield row("Loading", name, min(times["teamdb"]), baseline, min(times[baseline], default=None))


_SEGMENT = """
MATCH (s:MemberState {study: $study, recording: $recording}) WHERE $t <= s.t < $t + $windows
RETURN s.t AS t, s.member AS member, s.role AS role, [name IN $features | s[name]] AS values,
       [(s)-[:BROADCAST|IDENTITY]->(to) WHERE to.t < $t + $windows | [to.t, to.member]] AS targets
ORDER BY t, member
"""


def _by_segment(db: teamdb.Database, name: str, like: Graphs) -> Iterator[Data]:
    numbers = [str(column) for column in like.columns if column.feature.group != "role"]
    roles = [column.part for column in like.columns if column.feature.name == "role"]
    for segment in like.segments:
        states = db.driver.execute_query(
            _SEGMENT, study=name, recording=segment.recording, t=segment.t, windows=segment.windows, features=numbers
        ).records
        index = {(state["t"], state["member"]): number for number, state in enumerate(states)}
        x = [[value or 0 for value in state["values"]] + [state["role"] == role for role in roles] for state in states]
        pairs = [(number, index[tuple(to)]) for number, state in enumerate(states) for to in state["targets"]]
        yield Data(x=torch.tensor(x, dtype=torch.float32), edge_index=torch.tensor(pairs).T)


def materializing(db: teamdb.Database, name: str, target: str) -> dict:
    ours = min((timed(lambda: graphs(db, name, target=target)) for _ in range(4)), key=lambda timing: timing.seconds)
    sampled = (timed(lambda: list(islice(_by_segment(db, name, ours.result), _SAMPLED))) for _ in range(4))
    theirs = min(sampled, key=lambda timing: timing.seconds)
    mine = ours.result.to_pyg(0)
    assert (mine.num_nodes, mine.num_edges) == (theirs.result[0].num_nodes, theirs.result[0].num_edges)
    return row("Materializing", name, ours, "a query for each segment", theirs, len(ours.result) / _SAMPLED)
