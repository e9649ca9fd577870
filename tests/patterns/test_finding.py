import re
from itertools import pairwise

import networkx
import numpy as np
import pandas as pd
import parshift
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from studies import write

from teamdb import TeamdbError
from teamdb.etl import load
from teamdb.etl.prepare import prepare
from teamdb.explain import explain
from teamdb.learn import graphs
from teamdb.patterns import pattern, patterns
from teamdb.patterns.library import library

NAMES = [found.name for found in library()]
few = settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def talk(db, folder):
    """Loads one recording, and gives a function that runs a pattern on it."""

    def loaded(rows, header="speaker,start,end", **files):
        if isinstance(rows, str):
            rows = [(speaker, 2 * at, 2 * at + 1) for at, speaker in enumerate(rows)]
        text = pd.DataFrame(rows, columns=header.split(",")).to_csv(index=False)
        load(db, write(folder, {"a.csv": text, **{f"{name}.csv": sheet for name, sheet in files.items()}}), force=True)
        return lambda name, **given: pattern(db, name, study=folder.name, **given)

    return loaded


def values(table, *columns):
    return table[list(columns)].astype(object).where(table.notna(), None).values.tolist()


@pytest.mark.parametrize(
    ("speakers", "index"),
    [("AAAAABBBBBBBBBBAABAA", 4 / 19), ("AABAB", 0.75), ("HHHHIHHHHIH", 0.4), ("A", 0)],
)
def test_turn_taking_index(talk, speakers, index):
    assert talk(speakers)("balance")["turn_taking_index"][0] == pytest.approx(index)


def test_rows_out_of_order_are_taken_in_order_of_time(talk):
    assert talk([("A", 0, 1), ("B", 10, 11), ("A", 2, 3)])("balance")["turn_taking_index"][0] == 0.5


def test_gini_and_talk_share_count_silent_members(talk):
    run = talk([("A", 0, 10), ("B", 10, 30), ("C", 30, 60), ("D", 60, 100)])
    assert run("balance")["gini"][0] == 0.25
    assert run("talk-share")["share"].tolist() == [0.1, 0.2, 0.3, 0.4]
    assert run("talk-share", start_s=15, end_s=45)["speech_s"].tolist() == [0, 15, 15, 0]
    run = talk([("D", 0, 10)], members="member,role\nA,nurse\nB,nurse\nC,\nD,surgeon")
    assert run("balance")["gini"][0] == 0.75
    assert values(run("talk-share", per="role"), "member", "role", "share") == [
        [None, "nurse", 0],
        [None, "surgeon", 1],
        ["C", None, 0],
    ]


@pytest.mark.parametrize(("starts", "burstiness"), [([0, 20, 40, 60], -1), ([0, 1, 4], -1 / 3), ([0, 9], None)])
def test_burstiness(talk, starts, burstiness):
    ((found,),) = values(talk([("A", start, start + 0.5) for start in starts])("balance"), "burstiness")
    assert found == pytest.approx(burstiness)


@pytest.mark.parametrize(("speakers", "expected"), [("ABACADA", 1), ("ABCDA", 0), ("ABCD", 1 / 3)])
def test_centralization(talk, speakers, expected):
    (found,) = values(talk(speakers)("balance"), "centralization", "weighted_centralization")
    assert found == pytest.approx([expected] * 2)


@pytest.mark.parametrize("corpus", ["ami", "gap"])
def test_gini_and_turn_taking_index_follow_team_comm_tools_definitions_on_real_data(db, shared, corpus, request):
    request.getfixturevalue("ami") if corpus == "ami" else load(db, shared / "gap", corpus="gap")
    found = pattern(db, "balance", study=corpus).set_index("recording")
    for graph in prepare(shared / corpus, {}, corpus=corpus).graphs:
        spoken = {
            member["name"]: np.zeros(round(graph.properties["duration_s"] * 100), bool) for member in graph.members
        }
        for u in graph.utterances:
            spoken[u["member"]][round(u["start_s"] * 100) : round(u["end_s"] * 100)] = True
        x = np.array([own.sum() for own in spoken.values()])
        turns = 1 + sum(a["member"] != b["member"] for a, b in pairwise(graph.utterances))
        expected = [
            np.triu(abs(x - x[:, None])).sum() / (len(x) ** 2 * x.mean()),
            (turns - 1) / (len(graph.utterances) - 1),
        ]
        assert found.loc[graph.name, ["gini", "turn_taking_index"]].tolist() == pytest.approx(expected, abs=1e-4)


def test_sequences_merge_a_speakers_cues_and_list_their_occurrences(talk):
    rows = [("A", 0, 1, "one"), ("A", 1, 2, "two"), ("B", 3, 4, "three"), ("A", 5, 6, "four"), ("C", 7, 8, "five")]
    run = talk(rows, "speaker,start,end,text")
    assert values(run("sequences"), "sequence", "first", "second", "third", "count") == [
        ["ABA", "A", "B", "A", 1],
        ["ABC", "B", "A", "C", 1],
    ]
    assert values(run("sequences", occurrences=True), "start_s", "end_s", "text")[0] == [0, 6, "one two | three | four"]
    assert values(run("transitions", occurrences=True, start_s=4), "source", "target") == [["B", "A"], ["A", "C"]]


def test_two_members_of_one_role_can_follow_each_other(talk):
    table = talk("ABCABCBA", members="member,role\nA,nurse\nB,nurse\nC,surgeon")("transitions")
    assert values(table, "source", "target", "count") == [
        ["nurse", "nurse", 3],
        ["nurse", "surgeon", 2],
        ["surgeon", "nurse", 2],
    ]


def shifts(talk, pairs):
    rows = [(speaker, at, at + 1, to or "group") for at, (speaker, to) in enumerate(pairs)]
    run = talk(rows, "speaker,start,end,addressee")
    return run("participation-shifts", occurrences=True).get("shift", pd.Series()).tolist(), run("participation-shifts")


def test_participation_shifts(talk):
    found, table = shifts(talk, [(1, 2), (2, 1), (3, 0), (1, 3), (1, 2), (3, 2)])
    assert found == ["AB-BA", "AB-X0", "A0-XA", "AB-AY", "AB-XB"]
    assert (len(table), table["count"].sum()) == (13, 5)


@few
@given(
    st.lists(st.tuples(st.integers(1, 4), st.integers(0, 4)).filter(lambda p: p[0] != p[1]), min_size=8, max_size=60)
)
def test_shifts_agree_with_parshift(talk, pairs):
    rows = [(at, str(speaker), "words", str(to or "")) for at, (speaker, to) in enumerate(pairs)]
    theirs = parshift.annotate(pd.DataFrame(rows, columns=["utterance_id", "speaker_id", "utterance", "target_id"]))
    assert shifts(talk, pairs)[0] == theirs["pshift"].tolist()[1:]


def test_an_addressee_may_be_a_role(talk):
    run = talk(
        [("A", 0, 1, "Nurse"), ("B", 1, 2, "a")], "speaker,start,end,addressee", members="member,role\nA,x\nB,nurse"
    )
    assert run("participation-shifts", occurrences=True)["shift"].tolist() == ["AB-BA"]


def test_gaps_overlaps_and_the_floor(talk):
    # B says "mm" inside A's speech, A pauses and resumes, C takes over, B replies, then a long silence and a long turn.
    run = talk([("A", 0, 10), ("B", 2, 2.5), ("A", 11, 20), ("C", 19, 25), ("B", 25.4, 30), ("A", 50, 115)])
    assert values(run("gaps"), "kind", "count", "total_s") == [["gap", 2, 20.4], ["pause", 1, 1]]
    assert values(run("overlaps").query("count > 0"), "member", "kind", "total_s") == [
        ["B", "within", 0.5],
        ["C", "between", 1],
    ]
    assert run("backchannels")["count"].tolist() == [0, 1, 0]
    assert run("takeovers")["count"].tolist() == [0, 0, 1]
    assert run("takeovers", min_s=1.5)["count"].sum() == 0
    assert values(run("response-latency"), "median_s") == [[None], [0.4], [-1]]
    assert values(run("long-silences", occurrences=True), "start_s", "end_s", "ended_by") == [[30, 50, "A"]]
    assert values(run("monologues"), "count", "longest_s")[0] == [1, 65]
    assert values(run("silent-members", min_s=60), "silent_share", "longest_s", "count")[1:] == [
        [0.75, 90, 1],
        [0.875, 90, 1],
    ]


def test_unobserved_time_is_no_silence_and_joins_no_turns(talk):
    run = talk([("A", 0, 5), ("B", 6, 9), ("A", 300, 305)], spans="start,end\n0,15\n300,315")
    assert run("long-silences")["count"][0] == 0
    assert run("transitions")["count"].sum() == 1


def test_questions_and_closed_loops(talk):
    rows = [
        ("A", 0, 2, "Give heparin, please.", "B", "order"),
        ("B", 2.5, 4, "Heparin is in.", "A", ""),
        ("A", 4.5, 5, "Is the count right?", "B", ""),
        ("C", 6, 7, "Who has the saw? ", "", ""),
        ("A", 8, 9, "I do.", "", ""),
        ("A", 30, 31, "Clamp.", "", "order"),
    ]
    run = talk(rows, "speaker,start,end,text,addressee,act")
    assert values(run("unanswered-questions"), "questions", "count") == [[1, 1], [0, 0], [1, 0]]
    assert run("unanswered-questions", code="Act", value="order", occurrences=True)["text"].tolist() == ["Clamp."]
    assert values(run("closed-loops"), "sender", "receiver", "count", "read_back") == [
        ["A", "B", 1, 1],
        ["A", "C", 1, 0],
    ]


def test_lag_sequential_on_any_column(talk):
    run = talk([("A", at, at + 1, code) for at, code in enumerate("xyzxyzxzy")], "speaker,start,end,move")
    assert values(run("lag-sequential", code="move", lag=3), "source", "target", "count")[0] == ["x", "x", 2]
    assert (len(run("lag-sequential", code="move")), len(run("lag-sequential", code="move", repeats=True))) == (6, 9)
    with pytest.raises(TeamdbError, match="Did you mean move"):
        run("lag-sequential", code="moves")


def test_behaviors_and_the_leader(talk):
    voice = [f"A,{15 * t},{15 * t + 15},{1 + t % 2},{9 - t % 2},{t % 2}" for t in range(4)] + ["B,30,31,1,1,0"]
    run = talk(
        [("A", 0, 60), ("B", 30, 31)],
        members="member,leader\nA,yes\nB,\nC,",
        features="\n".join(["member,start,end,loudness,hnr,alpha_ratio", *voice]),
    )
    harsh, calm = "Dominant-Aggressive", "Calm-Cooperative"
    assert values(run("behavior-profile").query("member == 'A' and windows > 0"), "behavior", "share") == [
        [calm, 0.5],
        [harsh, 0.5],
    ]
    assert values(run("behavior-transitions", who="A"), "source", "target", "count")[:2] == [
        [calm, harsh, 2],
        [harsh, calm, 1],
    ]
    spoke = run("after-leader").query("behavior != 'Silent' and windows > 0")
    assert values(spoke, "leader_behavior", "other", "share") == [[harsh, "B", 1]]
    assert values(run("leader-vs-rest"), "side", "members", "speech_s_per_min") == [["leader", 1, 60], ["rest", 2, 0.5]]


def test_reach_respects_time(talk):
    # A tells B and leaves. C arrives later and hears B, so C can learn from A, and A cannot learn from C.
    run = talk([("A", 0, 1), ("B", 61, 62), ("C", 76, 77)], members="member,joined,left\nA,0,15\nB,,\nC,45,")
    table = run("reach").set_index(["source", "target"])
    assert values(table.loc[[("A", "B"), ("A", "C"), ("C", "A")]], "heard", "reached", "delay_s") == [
        [1, 1, None],
        [0, 1, 60],
        [0, 0, None],
    ]
    assert run("reach", within_s=45).query("source == 'A'")["reached"].tolist() == [1, 0]


def test_reach_equals_a_search_of_the_exported_graph(db, trained):
    (built,) = [graph for graph in prepare(trained, {}).graphs if graph.name == "simulated-01"]
    graph, states = networkx.DiGraph(built.broadcast + built.identity), built.states
    found = pattern(db, "reach", study="small", recording="simulated-01", within_s=600).set_index(["source", "target"])
    spoken = [at for at, state in enumerate(states) if state["speaking"] and state["member"] == "head_surgeon"]
    reached = [
        any(
            states[x]["member"] == "circulator" and states[x]["t"] <= states[at]["t"] + 40
            for x in networkx.descendants(graph, at)
        )
        for at in spoken
    ]
    row = found.loc["head_surgeon", "circulator"]
    assert row["heard"] < row["reached"] == pytest.approx(np.mean(reached))


def test_similar_moments_are_the_nearest_stored_prefixes(db, trained):
    stored = db.query("MATCH (m:Model {study: 'small'})-[:EMBEDS]->(p {length: 4, fold: m.folds}) RETURN p")["p"]
    given = next(p for p in stored if (p["recording"], p["start_s"]) == ("simulated-02", 360))
    nearest = sorted(stored, key=lambda p: -np.dot(p["embedding"], given["embedding"]))[1:4]
    found = pattern(db, "similar-moments", study="small", recording="simulated-02", start_s=400, end_s=420, limit=3)
    assert values(found, "recording", "start_s") == [[p["recording"], p["start_s"]] for p in nearest]
    assert len(graphs(db, "small")) == len(stored)


def test_what_a_source_cannot_show_is_null_with_the_reason(db, shared, talk):
    load(db, shared / "formats/vtt/zoom_meeting001_transcript.vtt", study="zoom")
    for name in ("overlaps", "takeovers", "backchannels"):
        assert values(pattern(db, name, study="zoom"), "count", "reason") == [[None, "the source cannot show overlap"]]
    assert "no addressees" in pattern(db, "participation-shifts", study="zoom")["reason"][0]
    run = talk([("A", 0), ("B", 5), ("A", 20)], "speaker,time")
    for name, measure in {"talk-share": "speech_s", "balance": "gini", "gaps": "count", "monologues": "count"}.items():
        assert values(run(name), measure, "reason")[0] == [None, "the source has no durations"]
    assert run("balance")["turn_taking_index"][0] == 1


@pytest.mark.parametrize("found", library(), ids=NAMES)
def test_a_file_runs_unchanged_with_the_parameters_in_its_header(db, trained, found):
    if found.name == "recurring-advice":
        explain(db, "simulated-02", "communication", study="small")
    (header,) = re.findall(r"// :params (.*)", found.text)
    parameters = db.query(f"RETURN {header} AS p")["p"][0]
    assert parameters == found.defaults
    assert set(found.parameters) == set(parameters)
    assert len(db.query(found.text, {**parameters, "study": "small"})) > 0
    if "occurrences" in parameters:
        loose = {"min_s": 1} if "min_s" in parameters else {}
        counted, listed = (pattern(db, found.name, study="small", occurrences=flag, **loose) for flag in (False, True))
        assert counted["count"].sum() == len(listed) > 0


def hits(plan):
    return plan.get("dbHits", 0) + sum(map(hits, plan.get("children", [])))


@pytest.mark.parametrize("found", library(), ids=NAMES)
def test_one_recordings_pattern_reads_none_of_the_rest_of_the_database(db, trained, ami, found):
    parameters = found.filled({"study": "small", "recording": "simulated-01"})
    summary = db.driver.execute_query(f"PROFILE {found.text}", parameters).summary
    assert hits(summary.profile) < 45_900 * (4 if found.name == "reach" else 1)


def test_a_users_own_file_and_the_command(db, trained, cli, tmp_path):
    text = (
        "// Mine.\n// :params {role: 'circulator'}\nMATCH (m:Member {study: $study, role: $role}) RETURN count(m) AS n"
    )
    file = write(tmp_path, {"mine.cypher": text, "writes.cypher": "CREATE ()"}) / "mine.cypher"
    assert cli("patterns", file, "--study", "small", "--format", "json").rows == [{"n": 9, "simulated": True}]
    assert cli("patterns", file, "--study", "small", "-p", "role", "x", "--format", "json").rows[0]["n"] == 0
    assert cli("patterns", tmp_path / "writes.cypher", "--study", "small").code == 1
    assert [row["name"] for row in cli("patterns", "--format", "json").rows] == patterns()["name"].tolist() == NAMES
    span = ("--study", "small", "--recording", "simulated-01", "--start", "6:00", "--end", "720", "--format", "json")
    assert all(360 <= row["start_s"] < 720 for row in cli("patterns", "long-silences", "--occurrences", *span).rows)
    assert "Did you mean min_s?" in cli("patterns", "monologues", "--study", "small", "-p", "mins", "3").err
    assert "must be a number" in cli("patterns", "monologues", "--study", "small", "-p", "min_s", "3s").err
