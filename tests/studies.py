"""Small studies for tests."""

import importlib.util
import json
import os
import textwrap
from pathlib import Path

import pytest
import torch

from teamdb.errors import InputError
from teamdb.etl.prepare import prepare
from teamdb.features import SPEAKING, Feature
from teamdb.learn.data.graphs import Column, Graphs, Member
from teamdb.learn.engine.scheduler import fit
from teamdb.learn.models import learner_for
from teamdb.learn.validation.cross_validation import prepare as prepare_fold
from teamdb.learn.validation.ensemble import Ensemble
from teamdb.learn.validation.task import Fold, Task
from teamdb.segments import Segment

# Small invented studies, each of which invites one mistake.
CASES = Path(__file__).with_name("cases")
TALK = "speaker,start,end,text\nAna,0,4,Scalpel please\nBo,3.5,6,Here\nAna,20,31,Thank you\n"


def require(condition, reason):
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def extra(module):
    require(importlib.util.find_spec(module), f"{module} is not installed; run the tests with --all-extras")
    return importlib.import_module(module)


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
    return folder


def built(folder, files, **settings):
    """The graph of a study's only recording."""
    (graph,) = prepare(write(folder, files), settings).graphs
    return graph


def faults(folder, files, **settings):
    with pytest.raises(InputError) as raised:
        prepare(write(folder, files), settings)
    return [str(problem) for problem in raised.value.problems]


def column(graph, name, member):
    """One member's values of a state property, window by window."""
    return [state.get(name) for state in graph.states if state["member"] == member]


def said(graph):
    return [(u["member"], u["start_s"], u["end_s"], u.get("text")) for u in graph.utterances]


def random_graphs(seed, segments=5, windows=6, members=4, outcomes=(1, 2, 3)):
    """Graphs whose members come and go."""
    random = torch.Generator().manual_seed(seed)
    present = torch.rand(segments, windows, members, generator=random) < 0.75
    present[:, 0, 0] = True
    speaking = present & (torch.rand(present.shape, generator=random) < 0.5)
    broadcast = present.unsqueeze(-1) & speaking.unsqueeze(-2) & ~torch.eye(members, dtype=torch.bool)
    identity = present & present.roll(1, 1)
    identity[:, 0] = False
    loudness = torch.rand(present.shape, generator=random).masked_fill(~speaking, torch.nan)
    values = torch.stack([speaking.float(), loudness], -1).masked_fill(~present.unsqueeze(-1), torch.nan)
    return Graphs(
        values,
        present,
        broadcast,
        identity,
        (Column(SPEAKING), Column(Feature("voice", "loudness"))),
        tuple(Segment(f"r{row}", 0, windows, outcomes[row % len(outcomes)], True) for row in range(segments)),
        (tuple(Member(f"m{slot}", f"role{slot}") for slot in range(members)),) * segments,
    )


def final_ensemble(graphs, target, recipe, seeds=(0, 1)):
    """Models that have learned from all the graphs, with no folds."""
    job, encoder, objective = prepare_fold(Task(target, graphs, ["team"] * len(graphs)), Fold())
    learner = learner_for(recipe)
    (weights,) = fit([job], learner, seeds, torch.device("cpu"))
    return Ensemble(learner, encoder, objective, weights, job.shape)


def stored_graph(db, study, recording, before_t=10**9):
    """A recording's nodes and the edges among them, as sorted text that leaves out the names of both."""
    _, rows = db.rows(
        """
        MATCH (:Recording {teamdb_key: [$study, $recording]})<-[:TOOK_PART_IN]-(m)-[:HAS_STATE|SAID|TOOK_TURN]->(n)
        WHERE coalesce(n.t, 0) < $before_t
        RETURN m {.name, .role}, labels(n), n {.*, study: 0, recording: 0}, COLLECT {
          MATCH (n)-[e]->(to) WHERE coalesce(to.t, 0) < $before_t
          RETURN [type(e), e.offset_s, to.teamdb_key] AS edge ORDER BY edge }
        """,
        {"study": study, "recording": recording, "before_t": before_t},
    )
    return sorted(json.dumps(row, sort_keys=True) for row in rows)
