"""After `remove`, the words are in no file of teamdb's own server, and all else is as it was."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import count

import pytest
from studies import CASES

import teamdb
from teamdb.etl import load
from teamdb.store.server.installation import Installation
from teamdb.store.server.overwriting import overwrite_deleted

pytestmark = pytest.mark.xdist_group("harmed")

STUDY = CASES / "remove-keeps-words/study"
WORDS = (b"Quuxleberry", b"Withdrawnperson", b"happened at all")
# One text for each of the ways in which Neo4j packs short strings.
ALPHABETS = ("1 .", "1:/", "A_Z", "a_z", "a@,", "a1?", "aZ1", "é aZ", "aZ~", "日本", "a1f", "A1F")
VALUES = [
    "true",
    "0",
    "-9223372036854775807",
    "0.0",
    "0.1",
    "date('2024-03-01')",
    "localtime('00:00')",
    "localtime('23:59:59.123456789')",
    "time('00:00Z')",
    "localdatetime('1970-01-01T00:00')",
    "datetime('2024-03-01T10:00[Europe/Prague]')",
    "duration('P1M')",
    "point({x: 0, y: 0})",
    "point({x: 1, y: 2, z: 0})",
    "[]",
    "[true, false]",
    "[1, 0, 0]",
    "[0.5, 0.0]",
    "[x IN range(0, 40) | 3 * (1 - sign(x))]",
    "range(0, 300)",
    "['a', 'b']",
    "[date('2024-03-01')]",
]

# Removes the recording, and dies as a given function is called for the given time.
_KILLED = """
import itertools, os, pkgutil, signal, sys
from teamdb.cli.main import run

owner, name, fatal_call = pkgutil.resolve_name(sys.argv[1]), sys.argv[2], int(sys.argv[3])
real, calls = getattr(owner, name), itertools.count(1)

def fatal(*arguments, **keywords):
    if next(calls) == fatal_call:
        os.kill(os.getpid(), signal.SIGKILL)
    return real(*arguments, **keywords)

setattr(owner, name, fatal)
run(["remove", "study", "--recording", "secret", "--yes"])
"""
KILLS = [("teamdb.store.server.overwriting", "_overwrite", 2, "backup")]
if "TEAMDB_KILLS" in os.environ:
    KILLS += [
        ("teamdb.store.purging", "_purge", 1, "remove"),
        ("teamdb.store.purging", "_logs", 3, "connect"),
        ("pathlib:Path", "rename", 2, "remove"),
        ("teamdb.store.server.process:LocalServer", "_await", 1, "connect"),
    ]


@pytest.fixture
def db(server):
    """A study that stays, and an analyst's own values of every type, indexes and constraint."""
    texts = [(alphabet * 20)[:length] for alphabet in ALPHABETS for length in range(58)]
    with teamdb.connect() as connection:
        load(connection, STUDY / "transcripts/kept.csv", study="other")
        for statement in (
            f"UNWIND [{', '.join(VALUES)}] + $more AS value "
            "CREATE (:Mine:Kept {value: value, after: 7})-[:OWN {before: 7, value: value}]->(:Mine {value: value})",
            "CREATE (n:Mine {id: 1}) WITH n CALL db.create.setNodeVectorProperty(n, 'vector', [0.1, 0.2])",
            "CREATE CONSTRAINT mine FOR (n:Mine) REQUIRE n.id IS UNIQUE",
            "CREATE INDEX said FOR (u:Utterance) ON u.text",
            "CREATE FULLTEXT INDEX spoken FOR (u:Utterance) ON EACH [u.text]",
            "CREATE VECTOR INDEX near FOR (n:Mine) ON n.vector",
            "CALL db.awaitIndexes()",
        ):
            connection.query(statement, more=[*texts, b"\0\1" * 200], write=True)
        yield connection
        for definition in ("CONSTRAINT mine", "INDEX said", "INDEX spoken", "INDEX near"):
            connection.query(f"DROP {definition}", write=True)


def what_stays(db):
    stays = "coalesce(n.recording, n.name, '') <> 'secret' AND NOT n:Tick"
    nodes = f"MATCH (n) WHERE {stays} RETURN elementId(n) AS id, labels(n), properties(n) ORDER BY id"
    edges = f"MATCH ()-[e]->(n) WHERE {stays} RETURN elementId(e) AS id, type(e), properties(e) ORDER BY id"
    schema = [f"SHOW {what} YIELD createStatement ORDER BY createStatement" for what in ("INDEXES", "CONSTRAINTS")]
    with db.driver.session() as session:
        return [[record.data() for record in session.run(text)] for text in (nodes, edges, *schema)]


def holding_words(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return [path for path in files if any(word.lower() in path.read_bytes().lower() for word in WORDS)]


def test_the_words_go_and_all_else_stays_while_another_client_writes(server, db):
    load(db, STUDY)
    before, running = what_stays(db), server.running()
    assert holding_words(server.home) != []

    confirmed, numbers = [], count()
    with teamdb.connect() as other, ThreadPoolExecutor(1) as pool:
        removal = pool.submit(teamdb.remove, db, "study", "secret")
        while wait([removal], timeout=0.02).not_done:
            with suppress(teamdb.TeamdbError):
                number = next(numbers)
                other.query("CREATE (:Tick {number: $number})", number=number, write=True)
                confirmed.append(number)
        assert removal.result() == ["secret"]
    assert holding_words(server.home) == []
    assert what_stays(db) == before
    assert set(db.query("MATCH (n:Tick) RETURN n.number AS number")["number"]) >= set(confirmed) > set()
    assert len(db.query("CALL db.index.fulltext.queryNodes('spoken', 'hello')")) == 2
    assert server.running().uri == running.uri


@pytest.mark.parametrize(("owner", "name", "call", "then"), KILLS)
def test_a_purge_that_is_killed_is_finished_by_what_comes_next(server, db, tmp_path, owner, name, call, then):
    load(db, STUDY)
    before = what_stays(db)
    killed = subprocess.run([sys.executable, "-c", _KILLED, owner, name, str(call)], capture_output=True, text=True)
    assert killed.returncode == -9, killed.stderr
    if then == "backup":
        unpacked = Installation(tmp_path / "unpacked")
        unpacked.prepare()
        with teamdb.backup(tmp_path / "later.dump").open("rb") as dump:
            unpacked.administer("database", "load", "neo4j", "--from-stdin", stdin=dump)
        assert holding_words(unpacked.home) == []
        # This raises if Neo4j finds any record or index entry amiss.
        unpacked.administer("database", "check", "neo4j")
    elif then == "remove":
        with pytest.raises(teamdb.TeamdbError, match="no recording named secret"):
            teamdb.remove(db, "study", "secret")
    else:
        teamdb.connect().close()
    assert holding_words(server.home) == []
    assert what_stays(db) == before


def test_on_another_server_its_owner_is_told_what_to_do(server, tmp_path, monkeypatch, caplog):
    running = server.running()
    monkeypatch.setenv("TEAMDB_HOME", str(tmp_path))
    with teamdb.connect(running.uri, password=server.password) as foreign:
        load(foreign, STUDY)
        assert teamdb.remove(foreign, "study", "secret") == ["secret"]
    assert "copy what stays into a new store" in caplog.text
    assert server.running() == running


def test_free_records_and_the_ends_of_reused_ones_are_overwritten(tmp_path):
    """Short strings are packed into a few bits a letter, so a search for words could not find them in a real store."""
    links, old, number = b"\1" * 9, b"\xaa" * 8, bytes.fromhex("0000000075000001")
    double = bytes.fromhex("0000000008000001") + bytes(8)
    properties = [
        (links + bytes(8) + old * 3, bytes(41)),
        (links + number + bytes(8) + old * 2, links + number + bytes(24)),
        (links + double + number * 2, links + double + number * 2),
    ]
    size, in_use = (128).to_bytes(4, "big").ljust(128, b"\0"), b"\x10\0\0\2\xff\xff\xff\xffhi"
    chains = [(size, size), (b"\0\0\0\x78" + b"o" * 124, bytes(128)), (in_use + b"o" * 118, in_use + bytes(118))]
    files = {tmp_path / f"neostore.propertystore.db{suffix}": chains for suffix in (".strings", ".arrays")}
    files[tmp_path / "neostore.propertystore.db"] = properties
    for path, records in files.items():
        path.write_bytes(b"".join(before for before, _ in records).ljust(8192, b"\0"))
    overwrite_deleted(tmp_path)
    for path, records in files.items():
        assert path.read_bytes() == b"".join(after for _, after in records).ljust(8192, b"\0")
