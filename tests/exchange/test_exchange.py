import networkx
import pandas as pd
import pytest
import torch
from studies import TALK, extra, write
from torch_geometric.loader import DataLoader

from teamdb import TeamdbError
from teamdb.etl import load
from teamdb.exchange import export, py2neo_graph, py2neo_subgraph
from teamdb.learn import graph, graphs, read_tensors
from teamdb.patterns import pattern
from teamdb.patterns.library import find_pattern
from teamdb.store.server.process import LocalServer


@pytest.mark.parametrize(("form", "read"), [("csv", pd.read_csv), ("parquet", pd.read_parquet)])
def test_tables_hold_what_the_graph_holds(db, trained, cli, tmp_path, form, read):
    assert cli("export", "--study", "small", "--out", tmp_path, "--format", form).code == 0
    for name, label in {
        "states": "MemberState",
        "utterances": "Utterance",
        "ratings": "Rating",
        "predictions": "Prediction",
    }.items():
        table = read(tmp_path / f"{name}.{form}")
        assert len(table) == db.query(f"MATCH (n:{label} {{study: 'small'}}) RETURN count(n) AS n")["n"][0]
        assert table["simulated"].all()
    events = read(tmp_path / f"tna.{form}")
    assert list(events)[:3] == ["actor", "time", "action"]
    theirs = events.assign(after=events.groupby("actor")["action"].shift(-1)).value_counts(["action", "after"])
    ours = pattern(db, "transitions", study="small").query("count > 0").set_index(["source", "target"])["count"]
    assert theirs.to_dict() == ours.to_dict()


def test_text_stays_text_and_nothing_is_overwritten_unasked(db, folder, tmp_path):
    talk = "speaker,start,end,text,act\n=cmd,0,1,@now,ask\n<B\x01>,1,2,fine,"
    load(db, write(folder, {"a.csv": talk, "ratings.csv": "recording,n,kind\na,3,calm"}))
    out = tmp_path / "out"
    for form in ("csv", "parquet", "graphml"):
        export(db, out, study=folder.name, format=form, action="act")
    assert pd.read_csv(out / "utterances.csv")[["member", "text"]].values.tolist()[0] == ["'=cmd", "'@now"]
    assert pd.read_parquet(out / "utterances.parquet")["member"][0] == "=cmd"
    assert pd.read_csv(out / "tna.csv")["action"].tolist() == ["ask"]
    assert len(networkx.read_graphml(out / "graph.graphml")) == 2
    with pytest.raises(TeamdbError, match="--force"):
        export(db, out, study=folder.name)


def test_graphml_is_the_time_expanded_graph(db, folder, tmp_path):
    load(db, write(folder, {"a.csv": TALK}))
    read = networkx.read_graphml(export(db, tmp_path / "out", study=folder.name, format="graphml")[0])
    assert sorted(kind for *_, kind in read.edges(data="type")) == ["BROADCAST"] * 4 + ["IDENTITY"] * 4
    assert sum(seconds for _, seconds in read.nodes(data="speech_s")) == 17.5


def test_tensors_open_without_a_database_and_as_a_pyg_data_set(db, trained, tmp_path):
    export(db, tmp_path, study="small", format="tensors")
    read, direct = read_tensors(tmp_path / "segments-leadership.safetensors"), graphs(db, "small", target="leadership")
    torch.testing.assert_close(read.values, direct.values, equal_nan=True)
    assert (read.columns, read.segments, read.members, read.target) == (
        direct.columns,
        direct.segments,
        direct.members,
        direct.target,
    )
    batch = next(iter(DataLoader(read.to_dataset(), batch_size=4)))
    assert batch.y.tolist() == [segment.outcome - 1 for segment in direct.segments[:4]]
    assert (batch.team, batch.num_nodes) == (["team-01"] * 4, direct.present[:4].sum())


def test_py2neo(db, trained):
    extra("py2neo")
    assert py2neo_graph(db).nodes.match("Recording", study="small").count() == 9
    subgraph = py2neo_subgraph(db, "simulated-01", 365, study="small")
    data = graph(db, "simulated-01", 365, study="small").to_pyg()
    assert (len(subgraph.nodes), len(subgraph.relationships)) == (data.num_nodes, data.num_edges)
    assert {node["t"] for node in subgraph.nodes} == set(range(24, 48))


def test_neo4j_browser_logs_in_and_runs_a_pattern_file(db, trained, cli, browser):
    ran = cli("db", "browser", "--no-open")
    assert LocalServer().password not in ran.out + ran.err
    page = browser.new_page()
    page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
    page.goto(ran.out.strip())
    page.get_by_test_id("password").fill(LocalServer().password)
    page.get_by_test_id("connect").click()
    page.get_by_text("Connected to Neo4j").wait_for()
    found = find_pattern("balance")
    header = found.text.split("// ")[-1].split("\n")[0].replace('"demo"', '"small"')
    for text, shown in ((header, "Successfully set your parameters"), (found.text, '"simulated-09"')):
        page.get_by_test_id("activeEditor").click()
        page.keyboard.insert_text(text)
        page.keyboard.press("Control+Enter")
        page.get_by_text(shown).first.wait_for()
    assert page.get_by_text("turn_taking_index", exact=True).count() > 0
    page.close()
