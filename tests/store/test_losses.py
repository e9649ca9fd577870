"""What a reload may replace unasked, and what it may not."""

import io
import random
from itertools import pairwise

import pytest
from studies import CASES, stored_graph, write

from teamdb import TeamdbError
from teamdb.etl import follow, load, simulate
from teamdb.etl.prepare import prepare
from teamdb.store.reading.catalog import Study
from teamdb.store.writing.edits import undone
from teamdb.store.writing.meetings import is_another_meeting
from teamdb.store.writing.stored import read_stored

FILES = {
    "transcripts/m.csv": "speaker,start,end,text,act\nAna,0,5,patient John Smith,tell\nBo,6,9,okay then,\n"
    "Ana,20,24,scalpel please,ask\nBo,25,31,here you are,\n",
    "members.csv": "member,role,team,leader,person\nAna,surgeon,red,yes,p1\nBo,nurse,red,,p2\n",
    "ratings.csv": "recording,rater,start,end,comm,lead\nm,al,0,15,1,2\nm,al,15,30,3,4\nm,bo,0,15,5,6\n",
    "features.csv": "member,start,end,hr\nAna,0,9,88\n",
}
TALK, MEMBERS, RATINGS, FEATURES = FILES
LONGER = {TALK: FILES[TALK] + "Bo,40,41,done,\n"}


def changed(file, *replacements):
    text = FILES[file]
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    return {file: text}


def edit(db, folder, statement):
    db.query(statement.replace("{}", "{study: $study}"), study=folder.name, write=True)


def as_in_format_1(db, folder):
    edit(db, folder, "MATCH (r:Recording {}) REMOVE r.teamdb_checksums")


def test_the_refusal_lists_all_that_would_go(db, folder):
    load(db, CASES / "partial-loss/v1", study=folder.name)
    before = stored_graph(db, folder.name, "m")
    with pytest.raises(TeamdbError) as refusal:
        load(db, CASES / "partial-loss/v2", study=folder.name)
    assert sorted(line.strip() for line in str(refusal.value).splitlines()[1:-1]) == [
        "its features: hr",
        "its leader: Ana",
        "its ratings by: bo",
        "its ratings of: lead",
        "its team: T",
        "the role of: Bo",
    ]
    assert stored_graph(db, folder.name, "m") == before
    assert load(db, CASES / "partial-loss/v2", study=folder.name, force=True)["status"].tolist() == ["replaced"]


@pytest.mark.parametrize(
    ("files", "lost"),
    [
        (changed(RATINGS, ("m,al,15,30,3,4\n", "")), "comm by al from 15.0 to 30.0 s"),
        (changed(RATINGS, ("5,6", "5,")), "lead by bo from 0.0"),
        (changed(MEMBERS, ("p2", "")), "the person of: Bo"),
        (changed(TALK, (",tell", ","), (",ask", ",")), "columns: act"),
        ({TALK: "speaker,start,end\nAna,0,5\nBo,6,9\nAna,20,24\nBo,25,31\n"}, "columns: act, text"),
        ({TALK: "speaker,start,end,text,act\nAna,0,5,good morning,x\nBo,6,31,shall we begin,\n"}, "another meeting"),
    ],
)
def test_dropping_any_part_needs_force(db, folder, files, lost):
    load(db, write(folder, FILES))
    with pytest.raises(TeamdbError, match=lost):
        load(db, write(folder, files))


@pytest.mark.parametrize(
    "files",
    [
        LONGER,
        changed(TALK, ("okay then", "no way"), ("20,24", "18,23")),
        changed(TALK, ("Bo,6,9,okay then,\n", "")),
        changed(TALK, ("Bo,", "Robert,")) | changed(MEMBERS, ("Bo,", "Robert,")),
        changed(MEMBERS, ("nurse,red,", "porter,red,yes"), ("surgeon,red,yes", "surgeon,red,"), ("red", "blue")),
        changed(RATINGS, ("5,6\n", "4,4\nm,cy,0,15,1,1\n")),
    ],
)
def test_correcting_and_adding_need_no_force(db, folder, files):
    load(db, write(folder, FILES))
    assert load(db, write(folder, files))["status"].tolist() == ["replaced"]


def test_a_file_of_the_same_name_does_not_replace_another_meeting(db, folder):
    load(db, CASES / "same-file-name/mon/meeting.vtt", study=folder.name)
    with pytest.raises(TeamdbError, match="2 utterances by Ana, Bo: the file is of another meeting"):
        load(db, CASES / "same-file-name/tue/meeting.vtt", study=folder.name)


def test_meetings_are_told_apart_by_their_talk_alone(shared, tmp_path):
    def labelled(graph):
        labels = {member["name"]: f"SPEAKER_0{slot}" for slot, member in enumerate(graph.members)}
        return [said | {"member": labels[said["member"]]} for said in graph.utterances]

    def misheard(said, chance):
        words = [word if chance.random() > 0.15 else "um" for word in said.get("text", "").split()]
        late_s = 7 + chance.uniform(-0.1, 0.1)
        times = {side: said[side] + late_s for side in ("start_s", "end_s")}
        return said | times | ({"text": " ".join(words)} if words else {})

    spoken, timed = (sorted((shared / name / "transcripts").iterdir())[:3] for name in ("ami-talk", "ami"))
    for paths in ([simulate(tmp_path, teams=3)], spoken, timed):
        meetings = [graph for path in paths for graph in prepare(path, {}).graphs]
        for first, second in pairwise(meetings):
            chance = random.Random(0)
            assert is_another_meeting(labelled(first), labelled(second))
            assert not is_another_meeting(labelled(first), first.utterances)
            assert not is_another_meeting(first.utterances, [misheard(said, chance) for said in first.utterances])


@pytest.mark.parametrize("format_1", [False, True])
@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("MATCH (u:Utterance {}) WHERE u.start_s = 0 SET u.text = '[redacted]'", r"utterances \(Ana at 0 s"),
        ("MATCH (u:Utterance {}) WHERE u.start_s = 6 DETACH DELETE u", r"utterances \(Bo at 6 s"),
        ("MATCH (u:Utterance {}) WHERE u.start_s = 6 REMOVE u:Utterance", r"utterances \(Bo at 6 s"),
        ("MATCH (turn:Turn {}) REMOVE turn.text", "turns"),
        ("MATCH (s:MemberState {}) SET s.hr = date()", "states"),
        ("MATCH (:MemberState {})-[e:BROADCAST]->() WITH e LIMIT 1 DELETE e", "states"),
        ("MATCH (:Utterance {})-[e:NEXT]->() WITH e LIMIT 1 DELETE e", "utterances"),
        ("MATCH (:Utterance {})-[e:FOLLOWS]->() SET e.offset_s = 0", "utterances"),
        ("MATCH (m:Member {}) WHERE m.name = 'Bo' DETACH DELETE m", r"members \(Bo"),
        ("MATCH (x:Rating {}) WHERE x.rater = 'bo' SET x.value = 2", r"ratings \(comm bo"),
        ("MATCH (r:Recording {}) REMOVE r.team", r"properties \(.*team"),
    ],
)
def test_undoing_an_edit_in_cypher_needs_force(db, folder, statement, named, format_1):
    load(db, write(folder, FILES))
    if format_1:
        as_in_format_1(db, folder)
    edit(db, folder, statement)
    with pytest.raises(TeamdbError, match=f"in Cypher.* its {named}"):
        load(db, write(folder, LONGER))


def test_a_forced_load_leaves_nothing_that_an_edit_cut_loose(db, folder):
    load(db, write(folder, FILES))
    edit(db, folder, "MATCH (m:Member {}) DETACH DELETE m")
    load(db, write(folder, LONGER), force=True)
    assert len(db.query("MATCH (u:Utterance {study: $study}) RETURN u", study=folder.name)) == 5


@pytest.mark.parametrize(
    ("statement", "agreeing"),
    [
        ("MATCH (u:Utterance {}) WHERE u.start_s = 0 SET u.text = '[redacted]'", ("patient John Smith", "[redacted]")),
        ("MATCH (u:Utterance {}) WHERE u.start_s = 6 DETACH DELETE u", ("Bo,6,9,okay then,\n", "")),
    ],
)
def test_a_file_that_agrees_with_the_edit_loads_with_its_other_corrections(db, folder, statement, agreeing):
    load(db, write(folder, FILES))
    edit(db, folder, statement)
    corrected = changed(TALK, agreeing, ("here you are", "here it is"))
    assert load(db, write(folder, corrected))["status"].tolist() == ["replaced"]


def test_a_recording_of_format_1_is_known_to_be_unedited(db, folder, tmp_path):
    for source in (simulate(tmp_path / "voiced", teams=1), write(folder, FILES)):
        (graph,) = prepare(source, {}).graphs
        load(db, source, study=folder.name)
        written = read_stored(db.read, folder.name, graph.name).written()
        as_in_format_1(db, folder)
        assert read_stored(db.read, folder.name, graph.name).written() == written


def watching(db, folder, text):
    return follow(db, io.BytesIO(text.encode()), recording="m").updates(Study(folder.name), 24, lambda _: None)


@pytest.mark.parametrize("start_s", [0, 40])
def test_watch_does_not_undo_an_edit_to_an_early_or_the_latest_line(db, folder, start_s):
    updates = watching(db, folder, FILES[TALK] + "Ana,40,44,so,\nBo,41,50,yes,\nAna,60,61,bye,\nAna,90,91,bye,\n")
    next(update for update in updates if update.t == 2)
    edit(db, folder, f"MATCH (u:Utterance {{}}) WHERE u.start_s >= {start_s} SET u.text = '[redacted]'")
    edit(db, folder, f"MATCH (turn:Turn {{}}) WHERE turn.start_s >= {start_s} SET turn.text = '[redacted]'")
    redacted = "MATCH (n {study: $study, text: '[redacted]'}) RETURN n"
    count = len(db.query(redacted, study=folder.name))
    with pytest.raises(TeamdbError, match="left alone"):
        list(updates)
    assert len(db.query(redacted, study=folder.name)) == count > 0


def test_a_watch_that_was_cut_off_is_carried_on_only_if_that_undoes_nothing(db, folder):
    text = FILES[TALK] + "Ana,40,44,so,\nAna,60,61,bye,\n"
    next(update for update in watching(db, folder, text) if update.t == 2)
    path = write(folder, {"m.csv": text}) / "m.csv"
    assert undone(read_stored(db.read, folder.name, "m"), prepare(path, {}).graphs[0]) == []
    edit(db, folder, "MATCH (u:Utterance {}) WHERE u.start_s = 0 SET u.text = '[redacted]'")
    with pytest.raises(TeamdbError, match="the edit in Cypher"):
        next(follow(db, path, idle_s=0).updates(Study(folder.name), 24, lambda _: None))
