import numpy as np
import pandas as pd
import pytest
from studies import write

from teamdb import TeamdbError
from teamdb.etl import load
from teamdb.etl.simulator import rule
from teamdb.explain import evaluate, explain, what_if
from teamdb.explain.explainer import Explainer
from teamdb.explain.retrieval import NEIGHBOURS
from teamdb.learn import graphs, train
from teamdb.learn.stored_folds import fold_that_scores
from teamdb.patterns import pattern
from teamdb.store.reading.models import model_to_use
from teamdb.store.removal import remove

SMALL = {"study": "small", "target": "communication"}


@pytest.mark.parametrize("method", ["verified", "example"])
def test_suggestions_are_real_differences_from_better_examples_of_other_teams(db, trained, method):
    rows = explain(db, "simulated-03", method=method, **SMALL)
    assert len(rows) > 2
    assert (rows["evidence_recording"] != "simulated-03").all()
    assert (rows["evidence_outcome"] >= 6).all()
    assert (rows["start_s"] - rows["segment_start_s"] == rows["evidence_start_s"] % 360).all()
    assert (rows["helps"] == (rows["after"] > rows["before"])).all()
    stored = db.query(
        """
        MATCH (ours)<-[:CHANGES]-(s:Suggestion {study: 'small', recording: 'simulated-03', method: $method})
        MATCH (s)-[:EVIDENCE]->(theirs)
        RETURN ours.role = theirs.role AND theirs.speaking = (s.change <> 'stay_silent')
               AND (ours.speaking = theirs.speaking) = (s.change = 'voice')
               AND (s.change <> 'voice' OR s.behavior_from = ours.behavior AND s.behavior_to <> ours.behavior)
        """,
        method=method,
    )
    assert stored.iloc[:, 0].tolist() == [True] * len(rows)


def test_the_default_truly_helps_by_the_simulators_rule(db, trained):
    helped = []
    for recording in (f"simulated-0{number}" for number in range(1, 6)):
        rows, own = explain(db, recording, **SMALL), graphs(db, recording=recording, **SMALL)
        assert rows["helps"].all()
        for row in rows[(rows["rank"] == 1) & (rows["change"] != "voice")].itertuples():
            at, roles = row.t // 24, [member.role for member in own.members[0]]
            arrays = [own.column(name)[at].nan_to_num(0).numpy().copy() for name in ("speech_s", "loudness", "hnr")]
            before = rule.true_rating(rule.WEIGHTS["communication"], rule.causes(roles, *arrays))
            arrays[0][row.t % 24, roles.index(row.role)] = 2 * (row.change == "speak")
            helped.append(rule.true_rating(rule.WEIGHTS["communication"], rule.causes(roles, *arrays)) > before)
    assert len(helped) > 15
    assert np.mean(helped) > 0.75
    recurring = pattern(db, "recurring-advice", **SMALL).iloc[0]
    assert (recurring["role"], recurring["habit"]) == ("scrub_nurse", "answer head_surgeon")


def test_advice_can_be_limited_to_roles(db, trained):
    assert set(explain(db, "simulated-02", role="Head Surgeon", **SMALL)["role"]) == {"head_surgeon"}
    with pytest.raises(TeamdbError, match="Did you mean head_surgeon"):
        explain(db, "simulated-02", role="head surgon", **SMALL)


def test_retrieval_in_cypher_finds_the_nearest_good_prefixes_of_equal_length(db, trained):
    model = model_to_use(db, "communication", None, "small")
    recording = model.recording(db, "simulated-03")
    explainer, everything = Explainer(db, model, fold_that_scores(db, model, recording)), graphs(db, **SMALL)
    embeddings = explainer.fold.ensemble.prefixes(everything)[:, 9]
    held_out = {f"simulated-{team[-2:]}" for team in model.folds[explainer.fold.index]}
    mine = [row for row, s in enumerate(everything.segments) if s.recording == "simulated-03"]
    good = [row for row, s in enumerate(everything.segments) if s.recording not in held_out and s.outcome >= 6]
    nearest = (embeddings[mine] @ embeddings[good].T).topk(NEIGHBOURS).indices
    for search, own in zip(explainer.searches(everything.take(mine), (), [10]), nearest, strict=True):
        found, wanted = (
            [one.graph.segments[0] for one in search.examples[9]],
            [everything.segments[good[at]] for at in own],
        )
        assert [(s.recording, s.t) for s in found] == [(s.recording, s.t) for s in wanted]


def test_what_if_gives_a_methods_own_figures_for_its_edits(db, trained, cli):
    found = explain(db, "simulated-03", method="topology", **SMALL)
    largest = found[found["segment_start_s"] == found["segment_start_s"].mode()[0]]
    own = what_if(db, "simulated-03", largest[["member", "start_s", "change"]].to_numpy(), **SMALL)
    assert own["after"].tolist() == pytest.approx(largest["after"].tolist(), abs=1e-4)
    first = largest.iloc[0]
    asked = ("explain", "simulated-03", "--study", "small", "--format", "json", "--what-if")
    assert cli(*asked, f"{first['member']},{first['start_s']:g},{first['change']}").rows[0]["method"] == "what-if"
    for edit, cause in {
        "nobody,0,speak": "does not name",
        "head surgeon,9:99:00,speak": "9:99:00",
        "x": "MEMBER",
    }.items():
        assert cause in cli(*asked, edit).err
    away = db.query(
        "MATCH (m:Member {study: 'small', recording: 'simulated-03', role: 'circulator'})-[:HAS_STATE]->(s) "
        "WHERE NOT (s)-[:IDENTITY]->() RETURN min(s.start_s) + 15 AS start_s"
    )["start_s"][0]
    assert "not present" in cli(*asked, f"circulator,{away},speak").err


@pytest.mark.parametrize("target", ["duration", "duration_min"])
def test_durations_numbers_and_a_new_recording_are_explained(db, trained, folder, target):
    longest = load(db, trained, study=folder.name).set_index("recording")["duration_s"].idxmax()
    train(db, target, study=folder.name, seeds=3, epochs=3, folds=3, features="timing")
    load(db, write(folder, {"new.csv": (trained / f"transcripts/{longest}.csv").read_text()}))
    rows = explain(db, "new", target, study=folder.name)
    remove(db, folder.name, purge=False)
    assert len(rows) > 0
    assert (np.sign(rows["after"] - rows["before"]) == (1 if target == "duration" else -1)).all()


def test_evaluation_and_a_blind_review(db, trained, cli, tmp_path):
    evaluation = evaluate(db, segments=3, **SMALL)
    methods = evaluation.methods.set_index("method")
    assert methods.index.tolist() == ["verified", "example", "topology", "behavior", "cody"]
    assert methods.loc["verified", ["segments", "size", "helps"]].tolist() == [3, 1, 1]
    assert methods["plausibility"].dropna().between(0, 1).all()
    assert evaluation.by_gain["segments"].sum() == 3
    for _, curve in evaluation.sensitivity.groupby("method"):
        assert (curve["gain"].iloc[0], curve["gain"].is_monotonic_increasing) == (0, True)

    sheet = tmp_path / "review.csv"
    asked = ("explain", "--study", "small", "--review", sheet, "--segments", 2, "--method", "verified,example")
    assert {row["table"] for row in cli(*asked, "--evaluate", "--format", "json").rows} == {"methods", "by_gain"}
    blank, key = pd.read_csv(sheet), pd.read_csv(tmp_path / "review-key.csv")
    assert (len(blank), sorted(set(key["method"]))) == (4, ["example", "verified"])
    assert blank[["realism", "timing", "help", "minimality"]].isna().all(axis=None)
    assert "verified" not in sheet.read_text()
    assert "left alone" in cli(*asked).err
