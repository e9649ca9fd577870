import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from studies import TALK, built, write

from teamdb import TeamdbError
from teamdb.etl import load
from teamdb.learn import graph, graphs


def edges(data, kind):
    state = [(data.members[slot], t) for slot, t in zip(data.member.tolist(), data.t.tolist(), strict=True)]
    return {(state[a], state[b]) for a, b in data.edge_index[:, data.edge_type == kind].T.tolist()}


def test_any_span_comes_as_tensors_and_as_pyg_data(db, folder):
    load(db, write(folder, {"a.csv": TALK}))
    span = graph(db, "a", start_s=15, windows=2, study=folder.name)
    assert span.column("speech_s")[0].tolist() == [[10, 0], [1, 0]]
    data = span.to_pyg()
    assert data.validate()
    assert edges(data, 0) == {(("Ana", 1), ("Bo", 1)), (("Ana", 2), ("Bo", 2))}
    assert edges(data, 1) == {(("Ana", 1), ("Ana", 2)), (("Bo", 1), ("Bo", 2))}
    assert span.prefix(1).to_pyg().num_edges == 1


def test_training_sees_what_the_graph_holds(db, folder):
    load(db, write(folder, {"a.csv": TALK}))
    state = "MATCH (s:MemberState {study: $study, member: 'Ana', t: 1})"
    db.query(f"{state}-[edge:BROADCAST]->() DELETE edge SET s.speech_s = 7", study=folder.name, write=True)
    found = graphs(db, folder.name)
    assert found.broadcast[0].sum((1, 2)).tolist() == [2, 0, 1]
    assert found.column("speech_s")[0, 1, 0] == 7
    db.query(f"{state}-[:IDENTITY]->(later) CREATE (later)-[:BROADCAST]->(s)", study=folder.name, write=True)
    with pytest.raises(TeamdbError, match="does not fit a time-expanded graph"):
        graphs(db, folder.name)


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from("ABC"), st.integers(0, 90), st.integers(0, 40)), min_size=1, max_size=8))
def test_a_recording_comes_back_from_neo4j_as_it_was_built(db, folder, rows):
    text = "speaker,start,end\n" + "".join(f"{who},{start},{start + length}\n" for who, start, length in rows)
    sent = built(folder, {"a.csv": text})
    load(db, folder, force=True)
    data = graph(db, "a", windows=99, study=folder.name).to_pyg()
    state = [(s["member"], s["t"]) for s in sent.states]
    assert edges(data, 0) == {(state[a], state[b]) for a, b in sent.broadcast}
    assert edges(data, 1) == {(state[a], state[b]) for a, b in sent.identity}
    assert data.x[:, data.columns.index("speech_s")].tolist() == [s["speech_s"] for s in sent.states]


def test_ami_has_433_full_segments(db, ami):
    assert sum(segment.windows == 24 for segment in graphs(db, ami, target="phase").segments) == 433
