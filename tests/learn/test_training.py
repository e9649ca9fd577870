import logging

import numpy as np
import pandas as pd
import pytest
import safetensors.torch
from studies import CASES, TALK, write

import teamdb
from teamdb import TeamdbError
from teamdb.etl import load, simulate
from teamdb.learn import predict, train
from teamdb.store.reading.models import model_to_use

QUICK = {"seeds": 2, "epochs": 2, "hidden": 8}


@pytest.fixture
def study(db, folder):
    load(db, simulate(folder, teams=4, name=folder.name))
    return folder.name


def edit(path, change):
    table = pd.read_csv(path)
    change(table, table["recording"] == "simulated-02")
    table.to_csv(path, index=False)


def stored_folds(db, study):
    rows = db.query("MATCH (:Model {study: $study})-[:HAS_FOLD]->(f) RETURN f", study=study)["f"]
    return {tuple(fold["held_out"]): (fold["weights"], fold["settings"]) for fold in rows}


def test_a_held_out_teams_files_do_not_reach_its_folds_weights(db, folder, study):
    train(db, "communication", study=study, **QUICK)
    before = stored_folds(db, study)

    def features(table, own):
        table.loc[own, "loudness"] *= 40
        table.loc[own, "pulse"] = 70

    def ratings(table, own):
        table.loc[own, "communication"] = 1

    edit(folder / "features.csv", features)
    edit(folder / "ratings.csv", ratings)
    with (folder / "members.csv").open("a") as members:
        members.writelines(f"simulated-02,guest{n},student,team-02,False,,\n" for n in range(3))
    assert load(db, folder)["status"].tolist().count("replaced") == 1
    train(db, "communication", study=study, **QUICK)
    after = stored_folds(db, study)

    assert before["team-02",] == after["team-02",]
    learned_from_it = [("team-03",), ("team-04",), ()]
    assert all(before[fold] != after[fold] for fold in learned_from_it)
    assert "body.read.weight" in safetensors.torch.load(bytes(after[()][0]))


def test_it_stores_out_of_fold_predictions_and_the_final_models_prefixes(db, trained):
    model = "MATCH (m:Model {study: 'small', target: 'communication'})"
    segments = db.query(f"{model} RETURN m.segments AS n")["n"][0]
    linked = f"{model}-[:PREDICTED]->(p:Prediction)-[:STARTS_AT]->(:MemberState) RETURN count(DISTINCT p) AS n"
    assert db.query(linked)["n"][0] == segments
    prefixes = db.query(f"{model}-[:EMBEDS]->(p:Prefix {{fold: m.folds}}) RETURN p.embedding AS e")["e"]
    assert len(prefixes) == 24 * segments
    assert np.linalg.norm(np.stack(prefixes), axis=1) == pytest.approx(1, abs=1e-5)


def test_predict_repeats_the_out_of_fold_predictions(db, trained):
    stored = "MATCH (p:Prediction {study: 'small', recording: 'simulated-03', scope: 'segment'}) RETURN p.expected AS e"
    at_training = sorted(db.query(stored)["e"])
    rows = predict(db, "simulated-03", "communication", study="small")
    assert sorted(rows["expected"][:-1]) == pytest.approx(at_training, abs=1e-5)
    assert rows["scope"].iloc[-1] == "recording"
    assert ((rows["low"] <= rows["expected"]) & (rows["expected"] <= rows["high"])).all()
    assert len(db.query(stored)) == len(at_training)


def copy_of(folder, to, name, team, roles=lambda role: role, voice=True):
    """simulated-02 again, unrated, under another name."""
    files = {f"transcripts/{name}.csv": (folder / "transcripts" / "simulated-02.csv").read_text()}
    for sheet in ("members", "features")[: 1 + voice]:
        table = pd.read_csv(folder / f"{sheet}.csv").query("recording == 'simulated-02'").assign(recording=name)
        if sheet == "members":
            table = table.assign(team=team, role=table["role"].map(roles))
        files[f"{sheet}.csv"] = table.to_csv(index=False)
    return write(to / name, files)


def test_a_later_recording_is_scored_by_models_that_never_saw_its_team(db, folder, study, tmp_path):
    train(db, "communication", study=study, **QUICK)

    def scores(name, **changes):
        load(db, copy_of(folder, tmp_path, name, **changes), study=study)
        return predict(db, name, study=study)["expected"].tolist()[:4]

    held_out = predict(db, "simulated-02", study=study)["expected"].tolist()[:4]
    assert scores("again", team="team-02") == pytest.approx(held_out)
    assert scores("newcomers", team="new") != pytest.approx(held_out)
    assert len(scores("stray", team="new", roles=lambda role: role.replace("circulator", "runner"))) == 4
    with pytest.raises(TeamdbError, match="not seen most of the roles"):
        scores("strange", team="new", roles=lambda role: f"other {role}")
    with pytest.raises(TeamdbError, match="voice features"):
        scores("mute", team="new", voice=False)


def test_a_changed_recording_makes_its_models_stale_and_a_removed_one_takes_them_along(db, folder, study):
    train(db, "communication", study=study, **QUICK)
    with (folder / "transcripts" / "simulated-02.csv").open("a") as transcript:
        transcript.write("anaesthetist,1,2,Hello,,update\n")
    load(db, folder)
    with pytest.raises(TeamdbError, match="has changed since"):
        predict(db, "simulated-01", study=study)
    teamdb.remove(db, study, "simulated-02", purge=False)
    left = db.query("MATCH (n:Model|Prefix|Prediction {study: $study}) RETURN count(n) AS n", study=study)
    assert left["n"][0] == 0


def test_several_targets_and_models_and_the_latest_is_the_default(db, study):
    rows = train(db, ["communication", "leadership"], model="te-gat,TE-GCN", study=study, **QUICK)
    assert rows[["target", "model"]].values.tolist() == [
        [target, model] for model in ("te-gat", "te-gcn") for target in ("communication", "leadership")
    ]
    assert predict(db, "simulated-01", "leadership", study=study)["model"][0] == "te-gcn"
    assert predict(db, "simulated-01", "leadership", study=study, model="te-gat")["model"][0] == "te-gat"


def test_recurring_names_need_teams_and_shared_people_are_reported(db, folder, caplog):
    files = {f"{name}.csv": TALK + f"Bo,40,{41 + n},More\n" for n, name in enumerate("abc")}
    people = "recording,member,person\na,Ana,p1\nb,Ana,p1"
    load(db, write(folder, {**files, "ratings.csv": "recording,q\na,1\nb,2\nc,4", "members.csv": people}))
    with pytest.raises(TeamdbError, match="--teams recording"):
        train(db, "q", study=folder.name, **QUICK)
    with caplog.at_level(logging.WARNING):
        (row,) = train(db, "q", study=folder.name, teams="recording", **QUICK).to_dict("records")
    assert "In more than one team: p1" in caplog.text
    assert (row["skill"], row["folds"], row["chance"]) == (False, 3, pytest.approx(1.8708, abs=1e-4))
    assert np.isfinite(row["rmse"])


def test_names_and_teams_are_the_same_in_any_letter_case(db, folder):
    load(db, CASES / "team-guard-case" / "study", study="guard")
    with pytest.raises(TeamdbError, match="is in both k0-0 and k0-1"):
        train(db, study="guard", **QUICK)

    for number, team in enumerate(["Red", "RED", "Blue", "Green"]):
        files = {f"m{number}.csv": TALK + f"Bo,40,{41 + number},More\n", "members.csv": f"member,team\nAna,{team}"}
        files["ratings.csv"] = f"recording,q\nm{number},{number}"
        load(db, write(folder / str(number), files), study=folder.name)
    assert train(db, study=folder.name, **QUICK)["folds"][0] == 3
    model = model_to_use(db, None, None, folder.name)
    assert [model.fold_for(recording) for recording in model.learned_from(db)] == [2, 2, 0, 1]


@pytest.mark.parametrize(
    ("case", "target", "settings", "reason"),
    [
        ("skill-from-length", "score", {"folds": 5}, "guessing"),
        (
            "site-and-size",
            "by_size",
            {"folds": 4},
            "beats guessing, but adds nothing clear to recording length and team",
        ),
    ],
)
def test_length_and_team_size_are_no_skill(db, case, target, settings, reason, caplog):
    load(db, CASES / case / "study", study=case)
    (row,) = train(db, target, study=case, seeds=2, epochs=12, **settings).to_dict("records")
    assert not row["skill"]
    assert reason in row["reason"]
    assert row["reason"] in caplog.text


@pytest.mark.parametrize(
    ("setting", "message"), [({"dropout": 1}, "dropout must be"), ({"learning_rate": 1e30}, "no longer a number")]
)
def test_a_training_that_breaks_down_stores_nothing(db, study, setting, message):
    with pytest.raises(TeamdbError, match=message):
        train(db, "communication", study=study, **QUICK, **setting)
    assert db.query("MATCH (m:Model {study: $study}) RETURN m", study=study).empty
