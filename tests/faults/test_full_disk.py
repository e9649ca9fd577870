"""A disk that really fills. Name a folder on a file system of its own, of about 60 MB, in TEAMDB_SMALL_DISK."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from studies import stored_graph

import teamdb
from teamdb.etl import load, simulate
from teamdb.learn import train
from teamdb.store.server.process import LocalServer

pytestmark = pytest.mark.skipif("TEAMDB_SMALL_DISK" not in os.environ, reason="needs a small disk to fill")


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    assert shutil.disk_usage(os.environ["TEAMDB_SMALL_DISK"]).total < 500e6
    with (
        tempfile.TemporaryDirectory(dir=os.environ["TEAMDB_SMALL_DISK"]) as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("TEAMDB_HOME", f"{folder}/home")
        with teamdb.connect() as db:
            load(db, simulate(tmp_path_factory.mktemp("old"), teams=4, name="full"))
            train(db, "communication", seeds=1, folds=3, epochs=1)
        yield Path(folder)
        LocalServer().stop()


@contextmanager
def filled(disk, free=0):
    with tempfile.TemporaryFile(dir=disk, buffering=0) as file:
        file.write(bytes(shutil.disk_usage(disk).free - free))
        yield


def contents():
    with teamdb.connect() as db:
        return stored_graph(db, "full", "simulated-01"), db.rows("MATCH (m:Model) RETURN m, COUNT { (m)--() }", {})


def refused(ran):
    assert (ran.code, "space" in ran.err or "disk" in ran.err) == (1, True), ran.err


@pytest.mark.parametrize("free", [0, 100_000])
@pytest.mark.parametrize("job", ["train", "load"])
def test_a_write_that_does_not_fit_changes_nothing_and_can_be_repeated(disk, cli, tmp_path, job, free):
    command = {
        "train": ("train", "--target=communication", "--seeds=1", "--folds=3", "--epochs=2"),
        "load": ("load", simulate(tmp_path, teams=1, seed=5 + free, name="full"), "--force"),
    }[job]
    before = contents()
    with filled(disk, free):
        refused(cli(*command))
    assert contents() == before
    assert cli(*command).code == 0
    assert contents() != before


def test_another_clients_write_that_does_not_fit_loses_nothing(disk, cli):
    before, server = contents(), LocalServer()
    with teamdb.connect(server.start().uri, password=server.password) as other, filled(disk):
        with pytest.raises(teamdb.TeamdbError, match="not full"):
            other.query("MATCH (s:MemberState) SET s.speech_s = 0", write=True)
        refused(cli("db", "stop"))
    # Whether the log can still be read depends on the bytes at which the disk ran out.
    if "--repair" in cli("studies").err:
        cli("db", "start", "--repair")
    assert contents() == before


@pytest.mark.parametrize("command", [("report", "simulated-02", "--out"), ("db", "backup", "--overwrite")])
def test_a_file_that_does_not_fit_leaves_the_old_one(disk, cli, command):
    before, old = contents(), disk / "old.html"
    if "backup" in command:
        # Stopping prunes the server's log, which would make room.
        LocalServer().stop()
    old.write_text("kept")
    with filled(disk, 20_000):
        refused(cli(*command, old))
    assert (old.read_text(), sorted(path.name for path in disk.iterdir())) == ("kept", ["home", "old.html"])
    assert contents() == before


def test_a_start_and_a_restore_that_do_not_fit_lose_nothing(disk, cli, tmp_path):
    before, file = contents(), teamdb.backup(tmp_path / "all.dump")
    with filled(disk, 200_000):
        refused(cli("db", "restore", file, "--overwrite"))
    LocalServer().stop()
    with filled(disk):
        refused(cli("db", "start"))
    assert contents() == before
