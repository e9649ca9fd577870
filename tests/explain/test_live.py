import io
import json
import signal
import subprocess

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from studies import TALK, stored_graph, write

from teamdb import TeamdbError
from teamdb.etl import follow, load, simulate
from teamdb.etl.intake.settings import Settings
from teamdb.etl.live.transcript import GrowingTranscript
from teamdb.explain import watch
from teamdb.learn import predict, train
from teamdb.store.reading.catalog import Study
from teamdb.store.removal import remove

STUDY = "live"


@pytest.fixture(scope="module")
def meeting(db, tmp_path_factory):
    """Nine minutes of a team that the model has never seen, as a transcript and a roster."""
    folder = simulate(tmp_path_factory.mktemp("live"), teams=9, seed=1, name=STUDY)
    said, members = pd.read_csv(folder / "transcripts/simulated-09.csv"), pd.read_csv(folder / "members.csv")
    load(db, folder)
    remove(db, STUDY, "simulated-09", purge=False)
    figures = train(db, "communication", study=STUDY, features="timing,words,role", seeds=3, batch_size=8, folds=4)
    assert figures["skill"][0]
    assert 0 < figures["skill_from_s"][0] < 360
    roster = members[members["recording"] == "simulated-09"].drop_duplicates("member")
    return said[said["end"] < 540], roster[["member", "role", "team", "leader"]], folder


def files(folder, meeting, name, rows=None):
    said, roster, _ = meeting
    write(folder, {f"transcripts/{name}.csv": said[:rows].to_csv(index=False)})
    roster.assign(recording=name).to_csv(folder / "members.csv", index=False)
    return folder / "transcripts" / f"{name}.csv"


def watched(db, source, **options):
    return list(watch(db, follow(db, source, **options), study=STUDY))


def test_a_replay_ends_with_the_graph_and_predictions_of_a_whole_load(db, meeting, folder):
    rows = watched(db, files(folder, meeting, "replayed"), replay=True)
    live, final = [row for row in rows if not row["final"]], pd.DataFrame(row for row in rows if row["final"])
    assert [row["t"] for row in live] == list(range(len(live)))
    assert len(live) > 30
    assert any(row["revised_from_t"] is not None for row in live)
    assert {row["suggestion_change"] for row in live} > {None}
    assert all(0 < row["end_s"] - (row["suggestion_start_s"] or row["end_s"] - 1) <= 60 for row in live)
    assert [row["skill"] for row in live[:24]] == sorted(row["skill"] for row in live[:24])
    assert load(db, folder, study=STUDY)["status"].tolist() == ["unchanged"]
    assert final["expected"].tolist() == pytest.approx(predict(db, "replayed", study=STUDY)["expected"].tolist())


def test_a_model_that_learned_without_timing_is_not_given_any(db, meeting, folder):
    load(db, simulate(folder / "study", teams=3, name=folder.name))
    train(db, "communication", study=folder.name, features="words,role", seeds=1, epochs=5)
    feed = follow(db, files(folder, meeting, "wordy", 40), replay=True)
    final = [row["expected"] for row in watch(db, feed, study=folder.name) if row["final"]]
    assert final == pytest.approx(predict(db, "wordy", study=folder.name)["expected"].tolist(), abs=1e-6)


def test_cutting_the_input_short_changes_no_earlier_output(db, meeting, folder):
    def rows(name, count):
        found = watched(
            db,
            io.BytesIO(files(folder, meeting, name, count).read_bytes()),
            roster=folder / "members.csv",
            recording=name,
        )
        return [row | {"recording": ""} for row in found if not row["final"]]

    short, longer = rows("short", 15), rows("longer", 30)
    assert 3 < len(short) < len(longer)
    assert short == longer[: len(short)]


utterances = st.tuples(st.sampled_from("ABCD"), st.integers(0, 150), st.sampled_from([0, 1, 3, 15, 40]), st.booleans())


@settings(max_examples=12)
@given(st.lists(utterances, min_size=1, max_size=25))
def test_the_stored_graph_is_right_at_once_whatever_order_lines_come_in(db, tmp_path_factory, lines):
    """Late lines, newcomers and silences, compared before the final rewrite can mend anything."""
    rows = [f"{who},{start},{start + length},{'so' * wordy}" for who, start, length, wordy in lines]
    text = "\n".join(["speaker,start,end,text", *rows, "A,200,201,", "A,210,211,", ""])
    folder = write(tmp_path_factory.mktemp("order"), {"whole.csv": text})
    load(db, folder, study="order")
    updates = follow(db, io.BytesIO(text.encode()), recording="growing").updates(Study("order"), 4, lambda _: None)
    next(update for update in updates if update.t == 13)
    growing, whole = (stored_graph(db, "order", name, before_t=14) for name in ("growing", "whole"))
    remove(db, "order", purge=False)
    assert growing == whole


@pytest.mark.parametrize(
    "text",
    [
        'Ward 3\n\nspeaker;start;end;text\nAna;0;4,5;Héllo\nBo;5;6;Yes\nAna;7;8;"A; b"\n',
        'speaker,start,end,text\r\nAna,0,4.5,Héllo\r\nBo,5,6,Yes\r\nAna,7,8,"A;\r\nb"',
        'text\tspeaker\tstart\tend\nHéllo\tAna\t0\t4.5\nYes\tBo\t5\t6\n"A;\n   b"\tAna\t7\t8\n',
        'speaker;start;end;text\nAna;0;4,5;Héllo\nBo;5;6;Yes\nAna;7;8;"A;\n   b"\n',
        "WEBVTT\n\n1\n00:00.000 --> 00:04.500\nAna: Héllo\n\n2\n00:05.000 --> 00:06.000\nBo: Yes\n\n"
        "3\n00:07.000 --> 00:08.000\nAna: A;\nb\n",
    ],
)
def test_half_written_lines_wait(text):
    transcript, content = GrowingTranscript("standard input", None, Settings()), text.encode()
    rows = [row for at in range(0, len(content), 3) for row in transcript.add(content[at : at + 3])]
    rows += transcript.add(b"", last=True)
    said = [(row["member"], row["end_ms"], " ".join(row["text"].split())) for row in rows]
    assert said == [("Ana", 4500, "Héllo"), ("Bo", 6000, "Yes"), ("Ana", 8000, "A; b")]


@pytest.mark.parametrize(("bad", "cause"), [(b"Bo,x,4\n", 'start is "x"'), (b"B\0o,3,4\n", "this is not text")])
def test_a_bad_line_is_named_and_passed_over(caplog, bad, cause):
    transcript = GrowingTranscript("a.csv", ".csv", Settings())
    rows = transcript.add(("speaker,start,end\n" + "Ana,1,2\n" * 300).encode()) + transcript.add(bad + b"Bo,5,6\n")
    assert [row["line"] for row in rows[-2:]] == [301, 303]
    assert f"a.csv, line 302: {cause}" in caplog.text


def test_a_growing_file_in_utf_16_is_refused():
    with pytest.raises(TeamdbError, match="For UTF-16, use --replay"):
        GrowingTranscript("a.csv", ".csv", Settings()).add(TALK.encode("utf-16"))


@pytest.mark.parametrize("replay", [False, True])
def test_the_settings_and_roster_of_the_files_study_count(db, folder, caplog, replay):
    own = {
        "study.toml": 'encoding = "cp1250"\n[columns]\nspeaker = "Kdo"',
        "members.csv": "member,role\nJiří,nurse\nAnna,surgeon".encode("cp1250"),
        "transcripts/a.csv": "Kdo,start,end\nJiří,0,4\nAna,16,17\nAna,18,19\n".encode("cp1250"),
    }
    feed = follow(db, write(folder, own) / "transcripts/a.csv", replay=replay, idle_s=0)
    *_, last = feed.updates(Study(folder.name), 24, lambda _: None)
    roles = {member["name"]: member["role"] for member in last.line.recording.members}
    assert roles == {"Jiří": "nurse", "Anna": "surgeon", "Ana": None}
    assert caplog.text.count("Ana is not in the roster, so has no role. Did you mean Anna?") == 1


def test_windows_close_by_the_clock_in_a_silence(db, folder, monkeypatch):
    monkeypatch.setattr("teamdb.etl.live.feed._GRACE_MS", 0)
    feed = follow(db, write(folder, {"a.csv": "speaker,start,end\nAna,0,0.1\n"}) / "a.csv")
    updates = feed.updates(Study(folder.name, window_s=0.1), 24, lambda _: None)
    closed = [next(updates) for _ in range(3)]
    assert [update.t for update in closed] == [0, 1, 2]
    assert len(db.query("MATCH (s:MemberState {study: $study}) RETURN s", study=folder.name)) == 3


def test_after_a_kill_it_goes_on_where_it_was(db, meeting, folder):
    path = files(folder, meeting, "killed")
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines[:20]) + lines[20][:5])
    command = ["teamdb", "watch", path, "--study", STUDY]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as first:
        last = int(meeting[0]["start"].iloc[18] // 15) - 1
        seen = [json.loads(first.stdout.readline())["t"] for _ in range(last + 1)]
        first.kill()
    path.write_text("".join(lines))
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as second:
        rows = [json.loads(second.stdout.readline())]
        second.send_signal(signal.SIGINT)
        rows += map(json.loads, second.stdout)
    seen += [row["t"] for row in rows if not row["final"]]
    assert (second.returncode, seen) == (0, list(range(len(seen))))
    assert load(db, folder, study=STUDY)["status"].tolist() == ["unchanged"]


def test_a_stored_recording_is_never_lost(db, meeting, folder):
    rated = meeting[2] / "transcripts/simulated-01.csv"
    before = stored_graph(db, STUDY, "simulated-01")
    updates = watch(db, follow(db, rated, replay=True), study=STUDY)
    assert [next(updates)["t"] for _ in range(3)] == [0, 1, 2]
    for source in (rated, write(folder, {"simulated-01.csv": TALK}) / "simulated-01.csv", io.BytesIO(TALK.encode())):
        with pytest.raises(TeamdbError, match="Nothing was changed"):
            watched(db, source, recording="simulated-01")
    assert stored_graph(db, STUDY, "simulated-01") == before


def test_a_transcript_that_the_model_cannot_read_is_refused_before_it_is_stored(db, meeting):
    with pytest.raises(TeamdbError, match="--roster"):
        watched(db, io.BytesIO(TALK.encode()), recording="roleless")
    assert db.query("MATCH (r:Recording {name: 'roleless'}) RETURN r").empty


def test_what_an_analyst_adds_while_watching_is_not_overwritten(db, folder):
    updates = follow(db, io.BytesIO(TALK.encode()), recording="a").updates(Study(folder.name), 24, lambda _: None)
    next(updates)
    db.query("MATCH (m:Member {study: $study}) SET m.mine = 1", study=folder.name, write=True)
    with pytest.raises(TeamdbError, match="left alone"):
        list(updates)
    assert db.query("MATCH (m:Member {study: $study}) RETURN m.mine AS mine", study=folder.name)["mine"].all()
