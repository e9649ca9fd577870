import json
import os
import shutil
import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import psutil
import pytest
from studies import require, write

import teamdb
from teamdb.store.server import jars
from teamdb.store.server.process import LocalServer


@contextmanager
def serving(folder):
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()


def test_it_is_neo4j_community_5_26(db):
    (row,) = db.query("CALL dbms.components()").to_dict("records")
    assert row["edition"] == "community"
    assert row["versions"][0].startswith("5.26.")


def test_it_listens_on_loopback_alone_and_keeps_its_password_private(db):
    server = LocalServer()
    process = psutil.Process(server.running().pid)
    listening = {c.laddr.ip.removeprefix("::ffff:") for c in process.net_connections() if c.status == "LISTEN"}
    assert listening == {"127.0.0.1"}
    logs = [log.read_text() for log in server.folder.rglob("*.log")]
    assert len(logs) > 3
    assert server.password not in " ".join([*process.cmdline(), *process.environ().values(), *logs])
    assert [path.stat().st_mode & 0o077 for path in (server.folder, server.folder / "password")] == [0, 0]


def test_telemetry_is_off(db):
    names = ["dbms.usage_report.enabled", "client.allow_telemetry", "server.bolt.telemetry.enabled"]
    assert db.query("SHOW SETTINGS $names YIELD value", names=names)["value"].tolist() == ["false"] * 3


def test_load_csv_reads_neither_files_nor_urls(db, tmp_path):
    write(LocalServer().folder / "import", {"rows.csv": "a,b"})
    with serving(write(tmp_path, {"rows.csv": "a,b"})) as address:
        for url, reason in {"file:///rows.csv": "is false", f"{address}/rows.csv": "blocked"}.items():
            with pytest.raises(teamdb.TeamdbError, match=reason):
                db.query("LOAD CSV FROM $url AS row RETURN row", url=url)


def test_a_process_id_that_another_program_holds_is_not_the_server(tmp_path):
    state = {"pid": os.getpid(), "bolt_port": 1, "http_port": 2, "ready": True}
    server = LocalServer(write(tmp_path, {"neo4j/server.json": json.dumps(state)}))
    assert server.status()["status"] == "stopped"
    assert not server.stop()


@pytest.mark.slow
def test_jars_come_from_a_mirror_and_are_checked(tmp_path, monkeypatch):
    mirror = write(tmp_path / "mirror", {"org/example/thing/1/thing-1.jar": b"right"})
    wanted = [jars.Jar("org.example:thing:1", sha256(b"right").hexdigest())]
    monkeypatch.setenv("TEAMDB_CACHE", str(tmp_path / "cache"))
    with serving(mirror) as address:
        monkeypatch.setenv("TEAMDB_MAVEN_URL", address)
        (jar,) = jars.fetch(wanted).iterdir()
        jar.write_bytes(b"damaged")
        jars.fetch(wanted)
        assert jar.read_bytes() == b"right"

        jar.unlink()
        write(mirror, {"org/example/thing/1/thing-1.jar": b"rig"})
        with pytest.raises(teamdb.TeamdbError, match="SHA-256"):
            jars.fetch(wanted)
        assert not jar.exists()
        with pytest.raises(teamdb.TeamdbError, match="does not have it"):
            jars.fetch([jars.Jar("org.example:absent:1", "0")])


@pytest.mark.slow
def test_compose_file_is_valid_and_needs_a_password():
    program = shutil.which("docker-compose")
    require(program, "docker-compose is not installed")
    run = partial(subprocess.run, [program, "config"], cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert "NEO4J_PASSWORD" in run().stderr
    checked = run(env={**os.environ, "NEO4J_PASSWORD": "for-this-test"})
    assert checked.returncode == 0, checked.stderr
    assert checked.stdout.count("127.0.0.1") == 2
    assert "healthcheck" in checked.stdout
