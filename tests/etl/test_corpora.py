import gzip
import json

import pytest
from studies import column, write

from teamdb import InputError, TeamdbError
from teamdb.etl import load
from teamdb.etl.prepare import prepare


def test_gap_loads_as_published(db, shared):
    rows = load(db, shared / "gap", corpus="gap")
    assert (len(rows), rows["members"].sum(), rows["utterances"].sum()) == (28, 84, 8009)
    found = db.query("MATCH (u:Utterance {study: 'gap'}) WHERE u.text CONTAINS 'cliché' RETURN u.recording AS r")
    assert set(found["r"]) == {"group-15"}
    second = db.query(
        "MATCH (u:Utterance {study: 'gap', recording: 'group-02', start_s: 1.6, member: '2.Blue'}) RETURN u"
    )["u"][0]
    assert (second["text"], second["private"]) == ("Okay, we have the same number one, so.", "Private")
    rated = db.query("MATCH (r:Rating {study: 'gap', recording: 'group-01'}) RETURN r.target, r.value")
    assert dict(rated.values) == {
        **{"ags": 78, "group_te": 4.67, "group_ww": 5, "group_tm": 5},
        **{"group_eff": 4.67, "group_qw": 5, "group_sat": 4.87},
    }
    leaders = db.query("MATCH (m:Member {study: 'gap', leader: true}) RETURN m.name AS name, m.recording AS r")
    assert "1.Pink" in set(leaders["name"])
    assert leaders["r"].is_unique


def test_ami_as_published_equals_the_prepared_study(shared):
    published, prepared = (prepare(shared / "ami", {}, corpus=corpus).graphs for corpus in ("ami", None))
    assert len(published) == 98
    for ours, theirs in zip(published, prepared, strict=True):
        assert (ours.properties, ours.states, ours.ratings) == (theirs.properties, theirs.states, theirs.ratings)
        assert ours.members == [{**member, "person": member["name"]} for member in theirs.members]


def test_a_wrong_folder_is_named(folder):
    for corpus in ("ami", "gap", "mm-or"):
        with pytest.raises(TeamdbError, match=folder.name):
            prepare(folder, {}, corpus=corpus)


def frame_index(count, first_s):
    """A made-up index in the layout of the full download, in which frame 0 is `first_s` into the audio."""
    return json.dumps([[f"{first_s + frame:06}", {"azure": "0"}] for frame in range(count)])


def test_mm_or_real_scene_graphs_with_a_made_up_index_and_diarization(shared, folder):
    split = (shared / "mmor/relationships_test.json.gz").read_bytes()
    files = {"relationships_test.json.gz": split, "transcripts/004_PKA.csv": "speaker,start,end\nHead Surgeon,900,905"}
    with pytest.raises(InputError, match="Frame ids are not seconds"):
        prepare(write(folder, files), {}, corpus="mm-or")

    write(folder, {"004_PKA/timestamp_to_pcd_and_frames_list.json": frame_index(9000, 100)})
    (graph,) = prepare(folder, {}, corpus="mm-or").graphs
    roles = {member["name"]: member["role"] for member in graph.members}
    assert roles["Head Surgeon"] == "head_surgeon"
    assert "patient" not in roles
    expected = {
        (subject, (100 + int(frame["frame_id"])) // 15, f"{predicate}:{thing}".lower())
        for frame in json.loads(gzip.decompress(split))
        for subject, thing, predicate in frame["relationships"]
        if frame["take_name"] == "004_PKA_MMOR" and subject in roles.values()
    }
    found = {(state["role"], state["t"], action) for state in graph.states for action in state.get("actions", [])}
    # A frame holds for up to 3 s where the next is missing, which can reach into one more window.
    assert expected <= found <= expected | {(role, t + 1, action) for role, t, action in expected}
    assert len(expected) > 500


def test_mm_or_in_the_layout_of_the_full_download(folder):
    labels = {
        0: [["anest", "manipulating", "ae"], ["patient", "lyingOn", "ot"]],
        **{frame: [["nurse", "holding", "drill"]] for frame in (1, 100, 200)},
    }
    files = {
        **{
            f"012_PKA/relation_labels_012_1_PKA/{f:06}.json": json.dumps({"rel_annotations": t})
            for f, t in labels.items()
        },
        "012_PKA/timestamp_to_pcd_and_frames_list_012_1_PKA.json": frame_index(201, 30),
        "transcripts/012_1_PKA.rttm": "SPEAKER x 1 31 2 <NA> <NA> SPEAKER_00 <NA> <NA>",
    }
    with pytest.raises(InputError, match="SPEAKER_00 is not one of MM-OR's roles"):
        prepare(write(folder, files), {}, corpus="mm-or")
    (graph,) = prepare(write(folder, {"members.csv": "member,role\nSPEAKER_00,nurse"}), {}, corpus="mm-or").graphs
    assert column(graph, "actions", "anaesthetist") == [["manipulating:anesthesia_equipment"]]
    assert column(graph, "t", "SPEAKER_00") == list(range(2, 16))
