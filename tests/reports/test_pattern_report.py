import pandas as pd
import pytest
from studies import write

from teamdb.etl import load
from teamdb.reports import pattern_report


def test_each_figure_has_cypher_that_runs(db, trained, cli, visit, tmp_path):
    assert cli("report", "--study", "small", "--target", "leadership", "--out", tmp_path / "page.html").code == 0
    page = visit(tmp_path / "page.html")
    assert page.locator(".chart").count() == page.locator(".cypher").count() == 6
    assert "louder, rougher, brighter" in page.inner_text("main")
    assert "Aggressive" not in page.content()
    shown = zip(*(page.locator(kind).all_text_contents() for kind in (".parameters", ".statement")), strict=True)
    for parameters, statement in shown:
        assert len(db.query(statement, db.query(f"RETURN {parameters.removeprefix(':params')} AS p")["p"][0])) > 0
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_the_papers_class_names_come_on_request(db, trained, tmp_path):
    page = pattern_report(db, tmp_path / "page.html", study="small", target="leadership", class_names=True)
    assert "head surgeon: Dominant-Aggressive" in page.read_text()


@pytest.mark.parametrize(
    ("files", "says"),
    [
        ({"a.csv": "speaker,start,end\nA,0,1"}, "The floor never changes hands"),
        ({"a.csv": "speaker,time\nA,0\nB,1\nA,9"}, "The source has no durations"),
        ({"a.csv": "speaker,start,end\nA,0,1\nB,1,2", "ratings.csv": "recording,q\na,1"}, "at least 4 teams"),
    ],
)
def test_a_thin_study_still_gets_a_page_that_says_what_is_missing(db, folder, visit, tmp_path, files, says):
    load(db, write(folder, files))
    assert says in visit(pattern_report(db, tmp_path / "page.html", study=folder.name)).inner_text("main")


def test_markup_in_names_stays_text(db, folder, visit, tmp_path):
    names = ["<img src=x>", "</svg>$a^$", "{{7*7}}"]
    table = pd.DataFrame({"speaker": names * 3, "start": range(9), "end": range(1, 10)})
    load(db, write(folder, {"a.csv": table.to_csv(index=False)}), study="<i>s</i>")
    page = visit(pattern_report(db, tmp_path / "page.html", study="<i>s</i>"))
    assert page.inner_text("h1") == "<i>s</i>"
    assert set(names) <= set(page.locator("svg text").all_text_contents())


def test_a_rating_that_follows_team_size_gets_a_sentence_in_place_of_effect_sizes(db, folder, cli, tmp_path):
    files = {"ratings.csv": "recording,q\n" + "\n".join(f"r{n},{2 + n % 2}" for n in range(8))}
    for n in range(8):
        turns = [f"{'ABC'[turn % (2 + n % 2)]},{turn * 5},{turn * 5 + 1 + turn * n % 4}" for turn in range(12)]
        files[f"transcripts/r{n}.csv"] = "\n".join(["speaker,start,end", *turns, "A,60,61"])
    load(db, write(folder, files))
    says = "there is no effect size: q follows length or team size"
    assert says in pattern_report(db, tmp_path / "page.html", study=folder.name, teams="recording").read_text()
    assert says in cli("patterns", "--by", "q", "--study", folder.name, "--teams", "recording").out
