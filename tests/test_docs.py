import re
import runpy
import shlex
from pathlib import Path

import pytest
from studies import TALK, built

from teamdb.features import GROUPS
from teamdb.patterns.library import library

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_command_reference_is_current():
    assert runpy.run_path(ROOT / "docs/commands.py")["reference"]() == (ROOT / "docs/commands.md").read_text()


def test_the_api_reference_is_current():
    assert runpy.run_path(ROOT / "docs/api.py")["reference"]() == (ROOT / "docs/api.md").read_text()


def test_the_python_tour_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks("docs/python.md", "python")), names)
    assert names["first_minute"].t.unique().tolist() == [24, 25, 26, 27]
    assert (tmp_path / "debrief.html").exists()


@pytest.mark.parametrize("query", blocks("docs/graph.md", "cypher"))
def test_the_cookbook_finds_something(db, trained, query):
    assert len(db.query(query, study="small")) > 0


def test_the_example_settings_load(folder):
    (settings,) = blocks("docs/study-files.md", "toml")[:1]
    ratings = "recording,c1,c2,c3,phase\na,2,-99,5,Kickoff"
    graph = built(folder, {"study.toml": settings, "a.csv": TALK, "ratings.csv": ratings})
    assert [rating["value"] for rating in graph.ratings] == [3.5, "kickoff"]


def test_every_timing_feature_is_described():
    timing = GROUPS["timing"].columns + GROUPS["words"].columns
    assert [name for name in timing if f"`{name}`" not in (ROOT / "docs/graph.md").read_text()] == []


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


def test_every_pattern_is_in_the_manual():
    assert [entry.name for entry in library() if f"`{entry.name}`" not in (ROOT / "docs/patterns.md").read_text()] == []


def test_the_pattern_commands_run(trained, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in blocks("docs/patterns.md", "sh")[0].splitlines():
        arguments = shlex.split(line.replace(" --study demo", ""), comments=True)[1:]
        assert cli(*arguments, "--study", "small").code == 0, line
