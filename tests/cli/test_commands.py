import io
import os
import subprocess

from studies import TALK, write


def test_query_formats_and_parameters(db, cli, tmp_path):
    text = "RETURN $n + 1 AS n, $recording AS recording, $word AS word, {a: {b: 0.0 / 0.0}} AS m"
    given = ("-p", "n", "2", "-p", "recording", "12", "-p", "word", "it's")
    assert cli("query", text, *given, "--format", "json").rows == [
        {"n": 3, "recording": "12", "word": "it's", "m.a.b": None}
    ]
    file = write(tmp_path, {"q.cypher": text}) / "q.cypher"
    assert cli("query", "--file", file, *given, "--format", "csv").out == "n,recording,word,m.a.b\n3,12,it's,\n"


def test_text_stays_text_in_a_spreadsheet_and_a_terminal(db, cli):
    assert cli("query", "RETURN '=1+1' AS a, -1 AS b", "--format", "csv").out == "a,b\n'=1+1,-1\n"
    assert r"\x1b[2J" in cli("query", r"RETURN '\u001b[2J'").out


def test_a_mistake_exits_non_zero_with_a_message(db, cli, folder):
    bad = write(folder, {"a.csv": "speaker,start,end\nA,5,3"})
    for arguments, message in {
        ("load", bad): "a.csv, line 2",
        ("load", folder / "absent"): "There is no file or folder",
        ("query", "RETURN"): "Invalid input",
        ("query", "CREATE ()"): "--write",
        ("query", "--file", folder / "absent"): "There is no file",
        ("train", "--model", "te-ginn"): "Did you mean te-gin?",
    }.items():
        ran = cli(*arguments)
        assert (ran.code, ran.out) == (1, "")
        assert message in ran.err


def test_remove_asks_first(db, cli, folder, monkeypatch):
    def loaded():
        return folder.name in [row["study"] for row in cli("studies", "--format", "json").rows]

    cli("load", write(folder, {"a.csv": TALK}))
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert cli("remove", folder.name).code == 1
    assert loaded()
    assert cli("remove", "--study", folder.name, "--yes").code == 0
    assert not loaded()


def test_db_status(db, cli):
    assert cli("db", "status", "--format", "json").rows[0]["uri"] == db.uri


def test_any_name_can_be_printed_whatever_the_locale(db):
    command = ["teamdb", "query", "RETURN 'Zoë 较' AS name", "--format", "csv"]
    assert subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"}).decode() == "name\nZoë 较\n"
