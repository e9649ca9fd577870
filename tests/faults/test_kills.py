"""SIGKILL at seeded points. TEAMDB_KILLS=50 runs the whole set, and a few run by default."""

import os
import random
import signal
import subprocess
import sys
import time

import pytest
import servers
from studies import stored_graph

import teamdb
from teamdb.etl import load, simulate
from teamdb.learn import train
from teamdb.store.connection import connect_to_local
from teamdb.store.server.process import LocalServer

pytestmark = pytest.mark.xdist_group("harmed")

# A point's number picks the job and the victim. Ctrl-C has the points below zero.
KILLS = range(-4, int(os.environ["TEAMDB_KILLS"])) if "TEAMDB_KILLS" in os.environ else (-2, 0, 5)
JOBS = ("reload", "train", "remove", "load")
TRAIN = {"target": "communication", "seeds": 1, "folds": 3}

# Runs a command, and stops it at the start of a given writing statement, or halfway through it.
_INTERRUPTED = """
import itertools, os, signal, sys, threading
from teamdb.cli.main import run
from teamdb.store.database import Transaction

victim, number, at, delay_s = *map(int, sys.argv[1:4]), float(sys.argv[4])
statements, real = itertools.count(), Transaction.run

def counted(self, statement, /, **parameters):
    if statement.startswith(("load/", "learn/write")) and next(statements) == at:
        print("interrupting", statement, file=sys.stderr, flush=True)
        threading.Timer(delay_s, os.kill, (victim or os.getpid(), number)).start()
    return real(self, statement, **parameters)

Transaction.run = counted
# A job that a shell starts in the background inherits an order to ignore Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)
run(sys.argv[5:])
"""


@pytest.fixture(scope="module")
def versions(harmed_home, first_starts, tmp_path_factory):
    """Two versions of one study, and what each of their recordings is when whole."""
    folders = [simulate(tmp_path_factory.mktemp("study"), teams=4, seed=seed, name="harmed") for seed in (1, 2)]
    whole = []
    with connect_to_local(LocalServer(harmed_home)) as db:
        servers.empty(db)
        for folder in folders:
            load(db, folder, force=True)
            whole.append((folder, contents(db)))
    return whole


def contents(db):
    recordings = db.query("MATCH (r:Recording) RETURN r.name AS name, r.digest AS digest")
    ratings = db.query("MATCH (x:Rating) RETURN x.recording AS name, sum(x.value) AS total").set_index("name")["total"]
    loose = db.query("MATCH (n) WHERE NOT (n)--() AND NOT n:TeamdbStore RETURN count(n) AS n")["n"][0]
    assert (loose, sorted(ratings.index)) == (0, sorted(recordings["name"]))
    return {
        r.name: (r.digest, ratings[r.name], hash(tuple(stored_graph(db, "harmed", r.name))))
        for r in recordings.itertuples()
    }


def models(db):
    """Each model's epochs, folds, predictions and prefixes."""
    return db.rows(
        "MATCH (m:Model) RETURN m.epochs, "
        "[kind IN ['HAS_FOLD', 'PREDICTED', 'EMBEDS'] | COUNT { (m)-[e]->() WHERE type(e) = kind }]",
        {},
    )[1]


def interrupted(server, job, folder, victim, number, choose):
    arguments = {
        "train": ["train", "--target=communication", "--seeds=1", "--folds=3", "--epochs=2"],
        "remove": ["remove", "harmed", "--yes"],
    }.get(job, ["load", str(folder), "--force"])
    at = choose.randrange({"train": 3, "remove": 11, "load": 14, "reload": 22}[job])
    pid = server.start().pid if victim == "server" else 0
    harm = map(str, (pid, int(number), at, choose.uniform(0, 0.02)))
    done = subprocess.run([sys.executable, "-c", _INTERRUPTED, *harm, *arguments], capture_output=True, text=True)
    assert "interrupting" in done.stderr
    assert "Traceback" not in done.stderr
    assert done.returncode != 0
    assert victim != "server" or "does not answer" in done.stderr
    assert number != signal.SIGINT or "Stopped." in done.stderr
    return arguments


@pytest.mark.parametrize("point", KILLS)
def test_everything_is_wholly_old_or_wholly_new_and_running_again_finishes(versions, server, cli, point):
    (old_folder, old), (new_folder, new) = versions
    job, choose = JOBS[point % 4], random.Random(point)
    victim, number = ("client", signal.SIGINT) if point < 0 else (("client", "server")[point // 4 % 2], signal.SIGKILL)
    with teamdb.connect() as db:
        if job != "load":
            load(db, old_folder)
            train(db, epochs=1, **TRAIN)
        before = models(db)

    again = interrupted(server, job, new_folder, victim, number, choose)
    with teamdb.connect() as db:
        # A commit that the client sent before it died may still be under way.
        while db.query("SHOW TRANSACTIONS").shape[0] > 1:
            time.sleep(0.05)
        now = contents(db)
        assert all(own in (old[name], new[name]) for name, own in now.items())
        assert job in ("load", "remove") or now.keys() == old.keys()
        if job == "reload" and now != old:
            # The model's predictions about a replaced recording go with it.
            ((_, (folds, _, prefixes)),) = before
            assert [(own[0], own[2]) for _, own in models(db)] == [(folds, prefixes)]
            assert db.query("MATCH (m:Model) RETURN m.stale AS stale")["stale"].all()
        else:
            assert models(db) in (before, {"remove": [], "train": [[2, own] for _, own in before]}.get(job, before))
        if job != "remove":
            assert cli(*again).code == 0
        elif now:
            # Connecting has just finished the purge that was owed, and test_purge.py is about those.
            teamdb.remove(db, "harmed", purge=False)
        assert contents(db) == {"remove": {}, "train": old}.get(job, new)
        assert job != "train" or models(db) == [[2, own] for _, own in before]
