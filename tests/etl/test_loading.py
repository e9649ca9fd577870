from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from studies import TALK, built, write

import teamdb
from teamdb.etl import load, simulate
from teamdb.etl.prepare import prepare
from teamdb.store.reading import timelines
from teamdb.store.reading.catalog import find_study
from teamdb.store.writing import recordings

COUNTS = """
RETURN COUNT { (:Member {study: $study}) } AS members, COUNT { (:Utterance {study: $study}) } AS utterances,
       COUNT { (:MemberState {study: $study}) } AS states,
       COUNT { (:MemberState {study: $study, speaking: true}) } AS speaking,
       COUNT { (:MemberState {study: $study})-[:BROADCAST]->() } AS broadcast,
       COUNT { (:MemberState {study: $study})-[:IDENTITY]->() } AS identity
"""


def counts(db, study):
    return db.query(COUNTS, study=study).iloc[0].tolist()


def snapshot(db, study):
    return db.query(
        "MATCH (n {study: $study}) RETURN elementId(n), n ORDER BY elementId(n)", study=study
    ).values.tolist()


def test_ami_loads_with_its_published_counts(db, ami):
    assert counts(db, ami) == [392, 38_161, 45_900, 26_987, 80_961, 45_508]
    (row,) = teamdb.studies(db).query("study == 'ami'").to_dict("records")
    assert (row["recordings"], row["teams"], row["hours"]) == (98, 25, 47.6)


def test_the_graph_has_the_documented_shape(db, folder):
    load(
        db, write(folder, {"a.csv": TALK, "members.csv": "member,role,team,leader\nAna,surgeon,red,yes\nBo,nurse,red,"})
    )
    rows = db.query(
        """
        MATCH (:Study {name: $study, window_s: 15})
              -[:HAS_RECORDING]->(:Recording {name: 'a', team: 'red', duration_s: 31})
              <-[:TOOK_PART_IN]-(m:Member {leader: true, role: 'surgeon'})-[:HAS_STATE]->(s:MemberState {t: 0}),
              (s)-[:BROADCAST]->(heard), (s)-[:IDENTITY]->(later),
              (m)-[:SAID]->(:Utterance {start_s: 0})-[:NEXT]->(reply)
        RETURN s.speech_s, s.overlap_s, heard.role, later.start_s, reply.text
        """,
        study=folder.name,
    )
    assert rows.values.tolist() == [[4, 0.5, "nurse", 15, "Here"]]


def test_loading_again_changes_nothing_and_a_changed_recording_is_replaced(db, folder):
    load(db, write(folder, {"a.csv": TALK, "b.csv": TALK}))
    before = snapshot(db, folder.name)
    assert load(db, folder)["status"].tolist() == ["unchanged"] * 2
    assert snapshot(db, folder.name) == before
    assert load(db, write(folder, {"b.csv": "speaker,start,end\nCy,0,1"}), force=True)["status"].tolist() == [
        "unchanged",
        "replaced",
    ]
    assert counts(db, folder.name) == [3, 4, 7, 5, 4, 4]


def test_one_bad_file_means_that_nothing_is_written(db, folder):
    with pytest.raises(teamdb.InputError):
        load(db, write(folder, {"a.csv": TALK, "b.csv": "speaker,start,end\nA,5,3"}))
    assert snapshot(db, folder.name) == []


def test_a_write_that_fails_midway_leaves_the_old_recording_whole(db, folder):
    load(db, write(folder, {"a.csv": TALK}))
    before, graph = snapshot(db, folder.name), built(folder, {})
    unstorable = replace(graph, utterances=[*graph.utterances, {"member": "Ana", "text": {"a": "map"}}])
    with pytest.raises(teamdb.TeamdbError):
        recordings.write(db, find_study(db, folder.name), unstorable)
    assert snapshot(db, folder.name) == before


def test_two_loads_at_once_give_one_study(db, folder):
    write(folder, {"a.csv": TALK, "b.csv": TALK})
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: load(db, folder), range(2)))
    assert counts(db, folder.name)[:3] == [4, 6, 12]


def test_other_peoples_nodes_are_never_touched(db, folder):
    study = folder.name
    db.query(
        """
        CREATE (:Study {name: $study, study: $study})-[:HAS_RECORDING]->(r:Recording {study: $study, name: 'a'})
               <-[:TOOK_PART_IN]-(:Member {study: $study, recording: 'a', name: 'Ana'})
               -[:HAS_STATE]->(:MemberState {study: $study, recording: 'a', t: 0})
        """,
        study=study,
        write=True,
    )
    before = snapshot(db, study)
    load(db, write(folder, {"a.csv": TALK}))
    load(db, write(folder, {"a.csv": TALK + "Bo,40,41,Done"}))
    assert teamdb.remove(db, study, purge=False) == ["a"]
    assert snapshot(db, study) == before
    assert study not in teamdb.studies(db)["study"].tolist()


@pytest.mark.parametrize(
    ("change", "lost"),
    [
        ("SET m.trainee = true", "the property trainee"),
        ("SET m:Trainee", "the label Trainee"),
        ("CREATE (:Note {study: $study})-[:ABOUT]->(m)", "the relationship ABOUT"),
    ],
)
def test_replacing_does_not_silently_drop_an_analysts_work(db, folder, change, lost):
    load(db, write(folder, {"a.csv": TALK}))
    db.query(f"MATCH (m:Member {{study: $study, name: 'Bo'}}) {change}", study=folder.name, write=True)
    with pytest.raises(teamdb.TeamdbError, match=lost):
        load(db, write(folder, {"a.csv": TALK + "Bo,40,41,Done"}))
    assert load(db, folder, force=True)["status"].tolist() == ["replaced"]


def test_a_lone_transcript_does_not_silently_drop_ratings(db, folder):
    load(db, write(folder, {"a.csv": TALK, "ratings.csv": "recording,q\na,3"}))
    with pytest.raises(teamdb.TeamdbError, match="its ratings"):
        load(db, folder / "a.csv", study=folder.name)


def test_a_study_keeps_one_window_length_and_real_data_is_never_called_simulated(db, folder, tmp_path):
    load(db, write(folder, {"a.csv": TALK, "study.toml": "window_s = 10"}))
    later = write(tmp_path / "later", {"b.csv": TALK}) / "b.csv"
    assert load(db, later, study=folder.name)["states"].tolist() == [8]
    with pytest.raises(teamdb.TeamdbError, match="10 s windows"):
        load(db, later, study=folder.name, window_s=5)
    with pytest.raises(teamdb.TeamdbError, match="holds real data"):
        load(db, simulate(tmp_path / "simulated", teams=1, name=folder.name))


def test_removing_one_recording_keeps_the_rest(db, folder):
    load(db, write(folder, {"a.csv": TALK, "b.csv": TALK}))
    teamdb.remove(db, folder.name, "a", purge=False)
    assert counts(db, folder.name)[:3] == [2, 3, 6]
    with pytest.raises(teamdb.TeamdbError, match="no recording named a"):
        teamdb.remove(db, folder.name, "a", purge=False)


names = st.text(st.sampled_from("ab'\"`\\$<>{}/.=é \x1b"), min_size=1, max_size=6).map(lambda name: f"x{name}y")


@settings(max_examples=15)
@given(
    st.lists(st.tuples(names, st.integers(0, 90_000), st.integers(0, 40_000), names), min_size=1, max_size=12), names
)
def test_a_recording_comes_back_from_neo4j_as_it_was_built(db, tmp_path_factory, said, study):
    table = pd.DataFrame(said, columns=["speaker", "start_ms", "duration_ms", "text"])
    folder = write(tmp_path_factory.mktemp("trip"), {"a.csv": table.to_csv(index=False).encode()})
    (graph,) = prepare(folder, {}).graphs
    load(db, folder, study=study)
    found, sent = timelines.recordings(db, study), timelines.unstored(graph, 0)
    (line,) = timelines.timelines(db, study, found, list(sent.values))
    texts = [row["text"] for row in db.read("graph/utterances", study=study, recording="a")]
    teamdb.remove(db, study, purge=False)
    assert sorted(texts) == sorted(table["text"])
    assert [member["name"] for member in line.recording.members] == [member["name"] for member in graph.members]
    for name in ("present", "broadcast", "identity"):
        assert getattr(line, name).tolist() == getattr(sent, name).tolist()
    assert {f: own.tolist() for f, own in line.values.items()} == {f: own.tolist() for f, own in sent.values.items()}
