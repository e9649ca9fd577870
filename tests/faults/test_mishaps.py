import json
import socket
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from studies import TALK, stored_graph, write

import teamdb
from teamdb import cypher
from teamdb.etl import load, simulate
from teamdb.learn import predict, train
from teamdb.store import schema
from teamdb.store.reading.catalog import find_study
from teamdb.store.reading.models import fingerprint, stored_models
from teamdb.store.server import jars

pytestmark = pytest.mark.xdist_group("harmed")

QUICK = {"target": "communication", "seeds": 1, "folds": 3, "epochs": 1}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("study"), teams=4, name="kept")


def test_two_first_starts_at_once_give_one_server(first_starts):
    last_lines, running = first_starts
    assert last_lines == [f"Neo4j is running at {running.uri}."] * 2


@pytest.mark.parametrize("record", ["", "[]", json.dumps({"pid": 1, "bolt_port": 1, "http_port": 2, "ready": True})])
def test_a_server_whose_record_is_lost_is_found_again(server, record):
    running = server.start()
    (server.folder / "server.json").write_text(record)
    assert server.start() == running


def test_data_outlives_an_unfinished_stop_and_a_taken_port(server, folder, cli, monkeypatch):
    assert cli("load", write(folder, {"a.csv": TALK})).code == 0
    old = server.running()
    with monkeypatch.context() as patch:
        patch.setattr("teamdb.store.server.process.STOP_TIMEOUT_S", 0)
        with pytest.raises(teamdb.TeamdbError, match="still shutting down"):
            server.stop()
    with socket.create_server(("127.0.0.1", 0)) as taken, monkeypatch.context() as patch:
        patch.setattr("teamdb.store.server.process._free_ports", lambda _: [taken.getsockname()[1], 0])
        # Without waiting for the old process, this would return it, or fail on the store's lock.
        with pytest.raises(teamdb.TeamdbError, match="Another program took the port"):
            server.start()

    monkeypatch.setenv("NEO4J_URI", old.uri)
    monkeypatch.setenv("NEO4J_PASSWORD", server.password)
    assert "does not answer" in cli("studies").err
    new = server.start()
    assert new.pid != old.pid
    monkeypatch.setenv("NEO4J_URI", new.uri)
    assert [row["study"] for row in cli("studies", "--format", "json").rows] == [folder.name]


def test_neo4j_uri_selects_another_server(db, home, server, folder, cli, monkeypatch):
    with teamdb.connect() as other:
        other.query("MATCH (store:TeamdbStore) DELETE store", write=True)
    monkeypatch.setenv("TEAMDB_HOME", str(home))
    monkeypatch.setenv("NEO4J_URI", server.running().uri)
    monkeypatch.setenv("NEO4J_PASSWORD", "not the password")
    refused = cli("studies")
    assert refused.code == 1
    assert "refused the login" in refused.err
    assert "not the password" not in refused.err

    monkeypatch.setenv("NEO4J_PASSWORD", server.password)
    assert cli("studies", "--format", "json").rows == []
    assert cli("query", "MATCH (n) RETURN count(n) AS n", "--format", "json").rows == [{"n": 0}]
    assert cli("load", write(folder, {"one.csv": TALK})).code == 0
    assert folder.name not in teamdb.studies(db)["study"].tolist()

    with teamdb.connect() as other:
        assert teamdb.studies(other)["study"].tolist() == [folder.name]
        other.query("MATCH (store:TeamdbStore) SET store.format = 99", write=True)
        too_new = cli("studies")
        other.query("MATCH (store:TeamdbStore) SET store.format = $format", format=schema.FORMAT, write=True)
    assert "Upgrade teamdb" in too_new.err


def test_with_no_network_the_download_says_what_to_do(tmp_path, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("TEAMDB_CACHE", str(tmp_path))
        monkeypatch.setenv("TEAMDB_MAVEN_URL", f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(teamdb.TeamdbError, match="Check the network") as raised:
            jars.fetch([jars.Jar("org.example:thing:1", "0")])
    assert "secret" not in str(raised.value)


def test_loads_and_trainings_at_once_leave_one_model_that_knows_its_state(server, study, tmp_path, monkeypatch):
    with teamdb.connect() as db:
        load(db, study)
        with ThreadPoolExecutor() as pool:
            for done in [pool.submit(train, db, study="kept", **QUICK) for _ in range(2)]:
                done.result()
        assert len(predict(db, "simulated-01", study="kept")) > 1

        def during_training(action):
            """Trains, and does the action after the data has been read and before the model is written."""
            write_to_database = db.write

            def write_after_action(work):
                patch.undo()
                action()
                return write_to_database(work)

            with monkeypatch.context() as patch:
                patch.setattr(db, "write", write_after_action)
                train(db, study="kept", **QUICK)

        during_training(lambda: load(db, simulate(tmp_path, teams=1, seed=9, name="kept"), force=True))
        with pytest.raises(teamdb.TeamdbError, match="has changed since"):
            predict(db, "simulated-01", study="kept")
        with pytest.raises(teamdb.TeamdbError, match="was removed while"):
            during_training(lambda: teamdb.remove(db, "kept", "simulated-04", purge=False))
        assert db.query("MATCH (n) WHERE n:Model OR n:Prefix OR n:Prediction RETURN n").empty


CHANGES = [
    "MATCH (:MemberState {t: 3})-[e:BROADCAST]->() WITH e LIMIT 1 DELETE e",
    "MATCH (a)-[e:BROADCAST]->(b), (a)-[:BROADCAST]->(c) WITH * LIMIT 1 DELETE e CREATE (a)-[:BROADCAST]->(c)",
    "MATCH (s:MemberState {speaking: true}) WITH s LIMIT 1 SET s.speech_s = s.speech_s + 0.01",
    "MATCH (x:Rating {target: 'communication'}) WITH x LIMIT 1 SET x.value = 1 + x.value % 7",
    "MATCH (m:Member) WITH m LIMIT 1 SET m.role = 'visitor'",
]


def test_a_change_in_cypher_makes_a_model_stale(server, study):
    with teamdb.connect() as db:
        load(db, study)
        train(db, study="kept", **QUICK)
        db.query("MATCH (s:MemberState {t: 0}) SET s.my_note = 1", write=True)
        for change in CHANGES:
            predict(db, "simulated-01", study="kept")
            db.query(change, write=True)
            with pytest.raises(teamdb.TeamdbError, match="has changed since"):
                predict(db, "simulated-01", study="kept")
            # The next change is judged on its own, as if the model had been trained again.
            (model,) = stored_models(db, find_study(db, "kept"))
            current = fingerprint(db, model.study, model.target, model.learned_from(db))
            db.query("MATCH (m:Model) SET m.fingerprint = $current", current=current, write=True)


def test_an_earlier_format_is_migrated_wholly_or_not_at_all(server, folder, monkeypatch):
    def state(db):
        return db.rows("MATCH (store:TeamdbStore) RETURN store.format, store.steps", {})[1][0]

    steps, real = {"from-2": "SET s.steps = ['first']", "from-3": "SET s.steps = s.steps + (1 / 0)"}, cypher.statement
    with teamdb.connect() as db, monkeypatch.context() as patch:
        load(db, write(folder, {"a.csv": TALK}))
        patch.setattr(schema, "FORMAT", 4)
        patch.setattr(
            cypher,
            "statement",
            lambda name: f"MATCH (s:TeamdbStore) {steps[name[-6:]]}" if "migrations" in name else real(name),
        )
        with pytest.raises(teamdb.TeamdbError, match="by zero"):
            teamdb.connect()
        assert state(db) == [3, ["first"]]
        steps["from-3"] = "SET s.steps = s.steps + 'second'"
        teamdb.connect().close()
        assert state(db) == [4, ["first", "second"]]
        db.query("MATCH (store:TeamdbStore) SET store.format = 2 REMOVE store.steps", write=True)
    assert cypher.names("schema/migrations") == [f"schema/migrations/from-{n}" for n in range(1, schema.FORMAT)]


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs a limit on another process's file sizes")
def test_a_full_disk_loses_nothing(server, folder, cli):
    """The server may write no further byte to any large file, as when its disk is full."""
    with teamdb.connect() as db:
        load(db, write(folder, {"a.csv": TALK}))
        before = stored_graph(db, folder.name, "a")
    other = write(folder, {"a.csv": TALK + "Bo,40,41,Later\n"})
    psutil.Process(server.running().pid).rlimit(psutil.RLIMIT_FSIZE, (4096, psutil.RLIM_INFINITY))
    failed = cli("load", other)
    advice = f"the disk of {server.folder} is not full"
    assert (failed.code, advice in failed.err, server.running()) == (1, True, None), failed.err
    with teamdb.connect() as db:
        assert stored_graph(db, folder.name, "a") == before
        assert load(db, other)["status"].tolist() == ["replaced"]


def test_a_log_that_ends_in_rubbish_is_repaired_only_when_asked(server, folder, cli):
    with teamdb.connect() as db:
        load(db, write(folder, {"a.csv": TALK}))
        before = stored_graph(db, folder.name, "a")
    server.kill()
    logs = (server.folder / "data/transactions/neo4j").glob("neostore.*")
    with max(logs, key=lambda log: int(log.suffix[1:])).open("ab") as log:
        log.write(b"rubbish" * 100)
    assert "db start --repair" in cli("studies").err
    assert cli("db", "start", "--repair").code == 0
    with teamdb.connect() as db:
        assert stored_graph(db, folder.name, "a") == before


def test_a_backup_round_trips_everything_and_restoring_never_overwrites_unasked(server, study, cli, tmp_path):
    def everything():
        with teamdb.connect() as db:
            nodes = db.rows("MATCH (n) RETURN labels(n), n, COUNT { (n)--() }", {})[1]
            return sorted(repr((sorted(a), sorted(b.items()), c)) for a, b, c in nodes), len(db.query("SHOW INDEXES"))

    with teamdb.connect() as db:
        load(db, study)
        train(db, study="kept", **QUICK)
        db.query("MATCH (r:Recording) CREATE (r)<-[:ON]-(:Note {text: 'mine'})", write=True)
    before, file = everything(), tmp_path / "my backup.dump"
    assert cli("db", "backup", file).code == 0
    assert (file.stat().st_mode & 0o077, "left alone" in cli("db", "backup", file).err) == (0, True)

    with teamdb.connect() as db:
        teamdb.remove(db, "kept", "simulated-02", purge=False)
    changed, cut_off = everything(), tmp_path / "cut.dump"
    cut_off.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert "--overwrite" in cli("db", "restore", file).err
    assert "nothing was changed" in cli("db", "restore", cut_off, "--overwrite").err
    assert everything() == changed != before
    assert cli("db", "restore", file, "--overwrite").code == 0
    assert everything() == before
    assert cli("predict", "simulated-02", "--study", "kept").code == 0
