"""What a released teamdb stored opens with today's code."""

import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import servers
from studies import require

import teamdb
from teamdb.etl import load
from teamdb.explain import explain
from teamdb.store.server.process import LocalServer

pytestmark = pytest.mark.xdist_group("released")

# One commit for each released format.
RELEASES = {"format-1": "5b12b72"}
REPOSITORY = Path(__file__).parents[2]
SCRIPT = Path(__file__).with_name("stored_by_release.py")
script = runpy.run_path(SCRIPT)

# A migration rewrites these, which are teamdb's own bookkeeping.
MIGRATED = {"TeamdbStore": {"format"}, "Model": {"fingerprint"}}


def install(commit, folder):
    has_commit = subprocess.run(["git", "cat-file", "-e", commit], cwd=REPOSITORY, capture_output=True).returncode == 0
    require(has_commit, f"the released commit {commit} is not in this copy's history")
    require(shutil.which("uv"), "uv is not on PATH")
    source, installed = folder / "source.tar.gz", folder / "installed"
    subprocess.run(["git", "archive", "--prefix=teamdb/", "-o", source, commit], cwd=REPOSITORY, check=True)
    subprocess.run(
        ["uv", "pip", "install", "--quiet", "--no-deps", "--python", sys.executable, "--target", installed, source],
        check=True,
    )
    return installed


@pytest.fixture(scope="module", params=RELEASES)
def released(request, tmp_path_factory):
    """A folder with a released teamdb's home, backup and study, and its record of what they hold."""
    folder = tmp_path_factory.mktemp("released")
    installed = install(RELEASES[request.param], folder)
    environment = os.environ | servers.environment(folder / "home") | {"PYTHONPATH": str(installed)}
    try:
        subprocess.run([sys.executable, SCRIPT, folder], cwd=folder, env=environment, check=True)
        stored = json.loads((folder / "stored.json").read_text())
        assert Path(stored["installed_at"]).is_relative_to(installed)
        yield folder, stored
    finally:
        LocalServer(folder / "home").stop()


def assert_all_is_there(db, stored):
    now = script["contents"](db)
    kinds = {node["labels"][0] for node in stored["contents"].values()}
    assert {"Utterance", "MemberState", "Rating", "Model", "Fold", "Prefix", "Suggestion", "Remark"} <= kinds
    for node_id, then in stored["contents"].items():
        kept = then["properties"].keys() - MIGRATED.get(then["labels"][0], set())
        assert now[node_id]["labels"] == then["labels"]
        assert {name: now[node_id]["properties"].get(name) for name in kept} == {
            name: then["properties"][name] for name in kept
        }
        assert [edge for edge in then["edges"] if edge not in now[node_id]["edges"]] == []


def assert_the_models_say_the_same(db, stored):
    """A stale model would be refused."""
    now = script["predictions"](db)
    for model, columns in stored["predictions"].items():
        for name, values in columns.items():
            assert now[model][name] == pytest.approx(values, abs=1e-5, nan_ok=True), (model, name)
    suggestions = explain(db, script["RECORDING"], "communication")
    for name, values in stored["suggestions"].items():
        assert suggestions[name].tolist() == pytest.approx(values, abs=1e-4), name


@pytest.mark.parametrize("opened", ["home", "backup"])
def test_it_opens_whole_and_its_models_stay_valid(released, opened, monkeypatch):
    folder, stored = released
    servers.move_to(folder / "home", monkeypatch)
    if opened == "backup":
        with teamdb.connect() as db:
            db.query("MATCH (n:Remark|Model) DETACH DELETE n", write=True)
        teamdb.restore(folder / "released.dump", overwrite=True)
    with teamdb.connect() as db:
        assert_all_is_there(db, stored)
        assert set(load(db, folder / "study")["status"]) == {"unchanged"}
        assert_the_models_say_the_same(db, stored)
