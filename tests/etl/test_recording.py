import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from studies import TALK, built, column, faults, said, write

from teamdb.etl.build.graph import edges
from teamdb.etl.features import Spans, timing, words
from teamdb.etl.features.material import Material
from teamdb.etl.features.windows import Windows
from teamdb.etl.prepare import prepare

SPEECH = st.lists(st.tuples(st.integers(0, 79), st.integers(0, 25), st.integers(0, 2)), min_size=1, max_size=12)


def measure(utterances, grid):
    start, length, slot = np.array(sorted(utterances)).T * np.array([[100], [100], [1]])
    utterances = pd.DataFrame({"text": ["two words"] * len(slot)})
    material = Material("a", {}, utterances, Spans(slot, start, start + length), grid, ["Ana", "Bo", "Cy"])
    return {feature.name: values for feature, values in (timing.measure(material) | words.measure(material)).items()}


@given(SPEECH)
def test_timing_equals_a_count_of_every_tenth_of_a_second(utterances):
    active, speaking = np.zeros((110, 3), bool), np.zeros((11, 3), bool)
    for start, length, member in utterances:
        active[start : start + length, member] = True
        speaking[start // 10 : (start + max(length, 1) - 1) // 10 + 1, member] = True
    found = measure(utterances, Windows(1000, 11))
    assert (found["speaking"] == speaking).all()
    assert found["speech_s"] == pytest.approx(active.reshape(11, 10, 3).sum(1) / 10)
    overlapped = active & (active.sum(1, keepdims=True) > 1)
    assert found["overlap_s"] == pytest.approx(overlapped.reshape(11, 10, 3).sum(1) / 10)
    assert found["utterances"].sum() == len(utterances)


@given(SPEECH.filter(lambda rows: len({row[0] for row in rows}) == len(rows)), st.integers(1, 8))
def test_a_windows_features_use_nothing_after_its_end(utterances, windows):
    edge = 10 * windows
    past = [(start, 40 if start + length > edge else length, m) for start, length, m in utterances if start < edge]
    whole, altered = (measure(rows, Windows(1000, 15)) for rows in (utterances, [*past, (edge, 5, 0)]))
    for name in whole:
        assert (whole[name][:windows] == altered[name][:windows]).all(), name


@given(st.lists(st.lists(st.sampled_from(["away", "silent", "speaks"]), min_size=3, max_size=3), min_size=1))
def test_edges_follow_their_definitions(grid):
    grid = np.array(grid)
    states = [(t, m) for t in range(len(grid)) for m in range(3) if grid[t, m] != "away"]
    broadcast, identity = (
        {(states[a], states[b]) for a, b in pairs} for pairs in edges(grid != "away", grid == "speaks")
    )
    assert broadcast == {(a, b) for a in states for b in states if a[0] == b[0] and a != b and grid[a] == "speaks"}
    assert identity == {(a, b) for a in states for b in states if b == (a[0] + 1, a[1])}


def test_the_last_window_holds_the_last_speech(folder):
    assert built(folder, {"a.csv": "speaker,start,end\nA,0,30"}).properties["windows"] == 2
    assert built(folder, {"a.csv": "speaker,start,end\nA,0,30.001"}).properties["windows"] == 3
    assert built(folder, {"a.csv": "speaker,time\nA,30"}).properties["windows"] == 3
    assert built(folder, {"ratings.csv": "start,end,q\n0,60,3"}).properties["windows"] == 4


def test_utterances_are_put_in_order_of_time(folder):
    graph = built(folder, {"a.csv": "speaker,start,end\nA,0,1\nB,10,11\nA,2,3"})
    assert [row[0] for row in said(graph)] == ["A", "A", "B"]


def test_stays_and_silent_members(folder):
    roster = "member,role,joined,left\nAna,surgeon,,\nBo,nurse,0,10\nBo,nurse,30,\nCy,student,16,29"
    graph = built(folder, {"a.csv": TALK, "members.csv": roster})
    assert [column(graph, "t", name) for name in ("Ana", "Bo", "Cy")] == [[0, 1, 2], [0, 2], [1]]
    assert column(graph, "speaking", "Cy") == [False]
    assert (len(graph.broadcast), len(graph.identity)) == (4, 2)


def test_unobserved_time_has_no_states_and_long_gaps_are_pointed_out(folder):
    talk = {"a.csv": "speaker,start,end\nA,0,5\nB,200,205"}
    assert "from 5 to 200 s" in prepare(write(folder, talk), {}).reading.notes[0]
    assert column(built(folder, {"spans.csv": "start,end\n0,15\n195,210"}), "t", "A") == [0, 13]


def test_features_are_weighted_by_time_and_absent_where_unmeasured(folder):
    features = "member,start,end,pulse,loudness,task\nAna,0,5,60,0.1,cut\nAna,5,15,90,,sew\nBo,15,30,,0.5,"
    graph = built(folder, {"a.csv": TALK, "features.csv": features})
    assert column(graph, "pulse", "Ana") == [80, None, None]
    assert column(graph, "task", "Ana") == ["sew", None, None]
    assert column(graph, "loudness", "Ana") == [0.1, None, None]
    assert column(graph, "loudness", "Bo") == [None] * 3


def test_all_faults_are_listed_at_once_with_file_and_line(folder):
    found = faults(
        folder,
        {
            "study.toml": "[targets.q]\nscale = [1, 7]",
            "transcripts/a.csv": "speaker,start,end\nA,5,3\nA,soon,9",
            "transcripts/b.rttm": "SPEAKER case 7 1 0.5 2.0 <NA> <NA> A <NA> <NA>",
            "ratings.csv": "recording,q\na,-99\naa,3",
        },
    )
    expected = [
        "ratings.csv, line 2: q is -99, outside its scale of 1 to 7.",
        "ratings.csv, line 3: no transcript has the recording aa. Did you mean a?",
        "transcripts/a.csv, line 2: it ends at 3 s, before it starts at 5 s.",
        'transcripts/a.csv, line 3: start is "soon", which is not a time.',
        "transcripts/b.rttm, line 1: the line's 11 fields",
    ]
    assert [fault[: len(start)] for fault, start in zip(found, expected, strict=True)] == expected


@pytest.mark.parametrize(
    ("files", "fault"),
    [
        ({"a.csv": "speaker,start,end\nA,0,3600000"}, "a.csv, line 2: the time 3,600,000 s is past the limit"),
        ({"a.csv": f"speaker,time\nA,1/3/2024 14:{'1' * 50}:3"}, "which is not a date and time"),
        ({"a.csv": "speaker,time\nA,1/3/2024 14:05:30 +99:00"}, "which is not a date and time"),
        ({"a.csv": f"speaker,time\nA,{'1' * 400}:00"}, "which is not a time"),
        ({"a.csv": "speaker,start,end\nA,-1,3"}, "a.csv, line 2: the time -1 s is before"),
        ({"a.csv": "speaker,start,end\nA,1,"}, "a.csv, line 2: end is empty"),
        ({"a.csv": "speaker,start,end\n"}, "a.csv: the file holds no utterances"),
        ({"a.csv": ""}, "a.csv: the file is empty"),
        ({"a.csv": "speeker,start,end\nA,1,2"}, "line 1: the header has no speaker column. Did you mean speeker?"),
        ({"a.csv": "speaker,start,ende\nA,1,2"}, "line 1: the header has a start column but no end"),
        ({"a.csv": "speaker,start,end,text\nA,1,2,yes, now"}, "line 2: the row has more cells"),
        ({"a.csv": 'speaker,start,end,text\nA,1,2,"so\nB,2,3,no'}, "line 2: a quotation mark opens here"),
        ({"a.xlsx": "not a workbook"}, "a.xlsx: this is not a readable workbook"),
        ({"a.csv": TALK, "a.tsv": TALK}, "a.tsv: a.csv is also a transcript of a"),
        ({"a.csv": "speaker,start,end\n" + "".join(f"s{n},0,1\n" for n in range(201))}, "has 201 members"),
        ({"a.csv": TALK, "members.csv": "member\nAnna\nBo"}, "line 2: Anna never speaks in a"),
        ({"a.csv": TALK, "members.csv": "member,left\nAna,10"}, "a.csv, line 4: Ana speaks at 20 s"),
        ({"a.csv": TALK, "members.csv": "member,team\nAna,x\nBo,y"}, "line 3: a has the team y here"),
        ({"a.csv": TALK, "members.csv": "member,leader\nAna,perhaps"}, "neither true nor false"),
        ({"a.csv": TALK, "features.csv": "member,start,end,x\nAnna,0,1,2"}, "no member Anna. Did you mean Ana?"),
        ({"a.csv": TALK, "features.csv": "member,start,end,speech_s\nAna,0,1,2"}, "computes a property"),
        ({"a.csv": TALK, "ratings.csv": "recording,q\na,1\na,2"}, "line 3: this time of a is also rated"),
        ({"a.csv": TALK, "ratings.csv": "recording,start,end,q\na,0,,2"}, "needs a start and an end"),
        ({"a.csv": TALK, "ratings.csv": "recording,rater,q\na,x,1\na,y,2\na,z,3b"}, 'line 4: q is "3b"'),
        ({"a.csv": TALK, "study.toml": "\nwindows_s = 10"}, "study.toml, line 2: windows_s is not a setting"),
        ({"a.csv": TALK, "study.toml": "[targets.q]\nscale = [7, 1]"}, "study.toml, line 1: targets.q: a scale"),
        ({"a.csv": TALK, "study.toml": "name = "}, "this is not valid TOML"),
    ],
)
def test_a_fault_is_named_once(folder, files, fault):
    (found,) = faults(folder, files)
    assert fault in found


@pytest.mark.parametrize("declared", ["", "[targets.q]\nscale = [1, 7]"])
def test_minus_99_is_never_averaged_in(folder, declared):
    files = {"a.csv": TALK, "study.toml": declared, "ratings.csv": "recording,rater,q\na,x,4\na,y,-99"}
    (found,) = faults(folder, files)
    assert found.startswith("ratings.csv, line 3: q is -99")
    assert "missing = [-99]" in found
    assert [r["value"] for r in built(folder, {"study.toml": f"missing = [-99]\n{declared}"}).ratings] == [4]


def test_undeclared_columns_are_numeric_or_classes(folder):
    files = {"a.csv": TALK, "b.csv": TALK, "ratings.csv": "recording,score,mood\na,6,Calm\nb,2,tense"}
    targets = prepare(write(folder, files), {}).study.targets
    assert (targets["score"].kind, targets["mood"].classes) == ("numeric", ("Calm", "tense"))
