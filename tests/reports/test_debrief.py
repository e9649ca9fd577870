import pandas as pd
import pytest
from studies import TALK, write

from teamdb import TeamdbError
from teamdb.etl import load
from teamdb.explain import explain
from teamdb.reports import debrief


def test_a_debrief_shows_predictions_and_only_helpful_suggestions(db, trained, visit, tmp_path):
    helpful = explain(db, "simulated-03", "communication", study="small")["helps"].sum()
    page = visit(debrief(db, "simulated-03", tmp_path / "page.html", study="small"))
    assert page.locator("h2").all_inner_texts()[:3] == ["Who spoke when", "Talk share", "Communication"]
    assert page.locator(".suggestion").count() == min(helpful, 6) > 0
    assert page.locator(".banner").inner_text().startswith("Simulated")
    page.get_by_text("The same as a table").click()
    assert page.get_by_role("rowheader", name="0:00–6:00").is_visible()
    assert page.content().count("simulated-0") == page.content().count("simulated-03")
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_without_a_model_it_describes_the_talk(db, folder, visit, tmp_path):
    load(db, write(folder, {"a.csv": TALK}))
    page = visit(debrief(db, "a", tmp_path / "page.html", study=folder.name))
    assert [row.split() for row in page.locator("tbody tr").all_inner_texts()] == [
        ["Ana", "86%", "0:15", "2"],
        ["Bo", "14%", "0:02", "1"],
    ]
    assert "predicts nothing" in page.inner_text("main")


def test_markup_in_names_stays_text(db, folder, visit, tmp_path):
    names = ["<img src=x>", "</svg>$a_$", "{{ 7 * 7 }}"]
    table = pd.DataFrame({"recording": "<b>r</b>", "speaker": names, "start": 0, "end": 1})
    load(db, write(folder, {"a.csv": table.to_csv(index=False)}))
    page = visit(debrief(db, "<b>r</b>", tmp_path / "page.html", study=folder.name))
    assert page.inner_text("h1") == "<b>r</b>"
    assert sorted(page.locator("tbody th").all_inner_texts()) == sorted(names)
    assert set(names) <= set(page.locator("svg text").all_text_contents())


def test_it_does_not_overwrite_a_file_of_another_kind(db, folder):
    load(db, write(folder, {"a.csv": TALK}))
    with pytest.raises(TeamdbError, match="left alone"):
        debrief(db, "a", folder / "a.csv", study=folder.name)
    assert (folder / "a.csv").read_text() == TALK
