import json
import logging
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import cohen_kappa_score, f1_score
from studies import write
from torch_geometric.nn import BatchNorm, SAGEConv, global_mean_pool

from teamdb import TeamdbError
from teamdb.etl import load, simulate
from teamdb.explain import explain
from teamdb.learn import compare, graphs, leader_vs_rest, predict, train
from teamdb.learn.data.objective import Objective
from teamdb.learn.experiment import Experiment
from teamdb.learn.leader_study import compare_sides
from teamdb.learn.models import MODELS
from teamdb.reports import debrief

QUICK = {"study": "small", "folds": 3, "seeds": 2, "epochs": 3, "hidden": 8}


@pytest.fixture
def study(db, folder):
    load(db, simulate(folder, teams=7, seed=3, name=folder.name))
    return folder.name


def test_the_table_its_exports_and_its_page(trained, cli, visit, tmp_path):
    options = [part for name, value in QUICK.items() for part in (f"--{name}", value)]
    chosen = ("--target", "communication,leadership", "--model", "rf,mlp,gat+mha")
    table = pd.DataFrame(cli("compare", *chosen, *options, "--out", tmp_path, "--format", "json").rows)
    table = table.set_index(["target", "model"])
    assert len(table) == 9
    assert table.loc["(mean)", "macro_f1"].tolist() == pytest.approx(
        ((table.loc["communication"]["macro_f1"] + table.loc["leadership"]["macro_f1"]) / 2).tolist()
    )
    assert table.loc[("(mean)", "rf"), ["gap", "gap_low", "gap_high"]].tolist() == [0, 0, 0]
    weak = table.loc["(mean)", "mlp"]
    assert weak["gap_low"] < weak["gap"] < weak["gap_high"] < 0

    seeds, predictions = (
        pd.read_csv(tmp_path / f"comparison-{name}.csv").query("target == 'leadership' and model == 'rf'")
        for name in ("seeds", "predictions")
    )
    row, outcomes = table.loc["leadership", "rf"], (predictions["rated"], predictions["predicted"])
    assert row["macro_f1"] == pytest.approx(seeds["macro_f1"].mean())
    assert row["ensemble_macro_f1"] == pytest.approx(f1_score(*outcomes, average="macro"))
    assert row["kappa"] == pytest.approx(cohen_kappa_score(*outcomes, labels=range(1, 8), weights="quadratic"))
    described = json.loads((tmp_path / "comparison-settings.json").read_text())["targets"]["leadership"]
    assert (sum(described["classes"].values()), len(described["data_sha256"])) == (len(predictions), 64)
    page = visit(tmp_path / "comparison.html")
    assert (page.locator(".chart").count(), page.locator("tbody tr").count()) == (5, 9)


def test_a_comparison_resumes_unless_the_data_has_changed(db, study, monkeypatch):
    ran, original = [], Experiment.cross_validate

    def cut_off(self, tasks, learner, **options):
        ran.append(learner.recipe.model)
        if ran == ["mlp", "gcn"]:
            raise KeyboardInterrupt
        return original(self, tasks, learner, **options)

    def run():
        return compare(db, "leadership", model="mlp,gcn", **{**QUICK, "study": study})

    monkeypatch.setattr(Experiment, "cross_validate", cut_off)
    with pytest.raises(KeyboardInterrupt):
        run()
    first = run()
    assert ran == ["mlp", "gcn", "gcn"]
    db.query("MATCH (:MemberState {study: $s, t: 3})-[e:BROADCAST]->() DELETE e", s=study, write=True)
    assert run().settings["targets"] != first.settings["targets"]
    assert ran[3:] == ["mlp", "gcn"]


class Sage(torch.nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.conv, self.norm, self.head = SAGEConv(inputs, 16), BatchNorm(16), torch.nn.Linear(16, outputs)

    def forward(self, x, edge_index, batch):
        h = torch.nn.functional.dropout(self.norm(self.conv(x, edge_index)).relu(), 0.1, self.training)
        return self.head(10 * global_mean_pool(h, batch))


def test_a_users_pyg_module_learns_under_the_protocol_and_repeats(db, trained):
    first, again = (compare(db, "communication", model=Sage, **{**QUICK, "epochs": 25, "batch_size": 8}) for _ in "ab")
    (row,) = first.table.to_dict("records")
    assert (row["model"], row["kappa"] > 0.3, row["macro_f1_sd"] > 0) == ("Sage", True, True)
    assert first.predictions.equals(again.predictions)
    with pytest.raises(TeamdbError, match="pass it to compare"):
        train(db, "communication", model=Sage, **QUICK)


def test_duration_is_cut_at_mean_and_sd_on_full_graphs_of_12_windows(db, folder, tmp_path, caplog):
    minutes = {"a": 4, "b": 10, "c": 10.5, "d": 11, "e": 12, "f": 20}

    def talk(name, length):
        return "speaker,start,end\n" + "".join(
            f"{name}{n % 2},{n * 10},{n * 10 + 10 - n % 3}\n" for n in range(int(length * 6))
        )

    load(db, write(folder, {f"{name}.csv": talk(name, length) for name, length in minutes.items()}))
    scored = [s for s in graphs(db, folder.name, target="duration").segments if s.scored]
    assert {s.recording: s.outcome for s in scored} == {"a": "fast", **dict.fromkeys("bcde", "medium"), "f": "slow"}
    assert {s.windows for s in scored} == {12}
    with caplog.at_level(logging.WARNING):
        assert train(db, "duration", study=folder.name, seeds=1, epochs=2)["segments"][0] == len(scored)
    assert "Only 1 team has duration slow" in caplog.text

    # A much longer recording neither moves the model's limits nor outdates it.
    load(db, write(tmp_path, {"g.csv": talk("g", 200)}) / "g.csv", study=folder.name)
    assert predict(db, "f", "duration", study=folder.name)["rated"][0] == "slow"
    assert set(explain(db, "f", "duration", study=folder.name)["toward"]) <= {"fast"}


def test_members_picks_whose_data_is_used(db, study):
    def predicted(members):
        train(db, "leadership", members=members, **{**QUICK, "study": study})
        return predict(db, "simulated-01", study=study)["expected"].tolist()

    before = {members: predicted(members) for members in ("leader", "rest")}
    assert set(explain(db, "simulated-01", study=study, toward="7,6,5")["role"]) & {"head_surgeon"} == set()
    db.query("MATCH (s:MemberState {study: $s, role: 'scrub_nurse'}) SET s.speech_s = s.t % 5", s=study, write=True)
    assert predicted("leader") == before["leader"]
    assert predicted("rest") != before["rest"]


def test_retraining_on_shuffled_labels_gives_an_exact_p_value(db, study):
    settings = {"study": study, "seeds": 1, "folds": 3, "epochs": 30, "hidden": 16, "layers": 1, "batch_size": 16}
    (row,) = train(db, "leadership", permutations=19, **settings).to_dict("records")
    assert (row["p_value"], row["skill"]) == (0.05, True)
    with pytest.raises(TeamdbError, match="fewer than 19"):
        train(db, "cooperation", permutations=5, **settings)


@pytest.mark.parametrize("model", ["rf", "linear"])
def test_a_model_that_is_no_network_is_stored_predicts_and_explains(db, study, model, tmp_path):
    assert train(db, "communication", model=model, study=study, seeds=2, folds=4)["skill"][0]
    assert predict(db, "simulated-01", study=study)["expected"].between(1, 7).all()
    for method in ("example", "verified"):
        suggestions = explain(db, "simulated-01", study=study, method=method)
        assert len(suggestions) > 0
    assert (suggestions["after"] > suggestions["before"]).all()
    page = debrief(db, "simulated-01", tmp_path / "page.html", study=study).read_text()
    assert "At a similar moment in a team" in page


def test_the_architectures_walk_adds_a_model_that_trains_is_stored_and_explains(db, study, monkeypatch):
    walk = (Path(__file__).parents[2] / "docs/architecture.md").read_text(encoding="utf-8").partition("Add a model")[2]
    names = {"__name__": "builtins"}
    exec(re.search(r"```python\n(.*?)```", walk, re.DOTALL)[1], names)
    monkeypatch.setitem(MODELS, "nearest", names["Nearest"])
    (row,) = train(db, "communication", model="nearest", study=study, seeds=1, folds=4).to_dict("records")
    assert row["macro_f1"] > row["chance"]
    assert predict(db, "simulated-01", study=study)["expected"].between(1, 7).all()
    assert explain(db, "simulated-01", study=study)["helps"].tolist()[:1] == [True]


def test_the_leader_study_finds_the_side_that_holds_the_signal(db, folder, caplog):
    random, files, members, ratings = (
        np.random.default_rng(0),
        {},
        ["recording,member,leader,team"],
        ["recording,score"],
    )
    for group in range(17):
        score, count = random.uniform(1, 4), 12 if group == 16 else 60
        lengths = [score + random.normal(0, 0.1) if n % 2 else random.uniform(1, 4) for n in range(count)]
        starts = np.cumsum([0, *lengths]) + np.arange(count + 1)
        rows = (f"{'RL'[n % 2]},{starts[n]:.2f},{starts[n] + lengths[n]:.2f}\n" for n in range(count))
        files[f"g{group}.csv"] = "speaker,start,end\n" + "".join(rows)
        members.append(f"g{group},L,yes,t{group}")
        ratings.append(f"g{group},{score}")
    load(db, write(folder, {**files, "members.csv": "\n".join(members), "ratings.csv": "\n".join(ratings)}))
    table = leader_vs_rest(db, "score", study=folder.name, seeds=1, batch_size=16, epochs=10).set_index(
        ["model", "members"]
    )
    assert "1 groups have a side with under 10" in caplog.text
    for model in ("svr", "blstm"):
        leader, rest = (table.loc[model, side] for side in ("leader", "rest"))
        assert leader["rmse"] < 0.7 * leader["chance"] < rest["rmse"]
        assert (leader["p_value"] < 0.05, leader["p_paired"] < 0.05, leader["groups"]) == (True, True, 16)


def test_a_small_steady_lead_shows_only_in_the_paired_test():
    errors = np.arange(1.0, 13)
    p_values = compare_sides(errors, errors + 0.1)
    assert p_values["p_paired"] == pytest.approx(2 / 2**12)
    assert p_values["p_value"] > 0.5


def test_the_temperature_follows_the_validation_team():
    objective, sure = Objective("classes", ["a", "b"]), torch.tensor([2.0, -2.0]).expand(1, 60, 2)
    assert objective.calibrated(sure, ["a", "b"] * 30).temperature > 2
    assert objective.calibrated(sure / 4, ["a"] * 60).temperature < 0.6
