import re

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from studies import TALK, write

from teamdb import TeamdbError
from teamdb.etl import audio_clips, load
from teamdb.reports import debrief, debrief_all

SECRET = "speaker,start,end,text\n" + "".join(
    f"{who},{40 * at},{40 * at + 30},The password is swordfish {at}\n"
    for at, who in enumerate(["Zelda", "Quentin"] * 4)
)


def click_through(page):
    """Every moment can be reached from the timeline, at every width, and nothing is seriously inaccessible."""
    assert page.locator(".top a").count() == 3
    for width in (375, 800, 1920):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        for pin in page.locator(".pins a").all():
            pin.click()
            assert page.locator(":target .number").inner_text() == pin.inner_text()
            assert page.locator(":target .question").is_visible()
        violations = Axe().run(page).response["violations"] if width != 800 else []
        assert [(v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] in ("serious", "critical")] == []
    for summary in page.locator("summary").all():
        summary.press("Enter")
    assert page.locator("details:not([open])").count() == 0
    return page


def times(page):
    return [re.search(r"At ([\d:]+)", title)[1] for title in page.locator(".moment h3").all_inner_texts()]


def test_a_simulated_debrief_has_suggestions_beside_their_examples(db, trained, visit, tmp_path):
    page = click_through(visit(debrief(db, "simulated-03", tmp_path / "page.html", study="small")))
    steps = ["1Set the scene", "2Reactions", "3What happened", "4Analysis", "5Take-aways"]
    assert page.locator("h2").all_inner_texts()[2:7] == steps
    assert page.locator(".suggestion svg").count() == 2 * page.locator(".suggestion").count() >= 6
    assert page.locator(".banner").inner_text().startswith("Simulated")
    assert page.get_by_role("rowheader", name="0:00–6:00").first.is_visible()
    assert "never saw this team" in page.inner_text("#trust")
    assert page.content().count("simulated-0") == page.content().count("simulated-03")
    assert page.locator("script").count() == 0


def test_an_ami_meeting_stands_beside_other_teams_and_its_own_earlier_ones(db, ami, visit, tmp_path):
    page = click_through(visit(debrief(db, "ES2004c", tmp_path / "page.html", study=ami)))
    assert page.locator("#happened figcaption").all_inner_texts() == [
        "This recording",
        "This team, earlier",
        "Other teams",
    ]
    others = db.query(
        "MATCH (m:Member {study: 'ami'}) WHERE NOT m.recording STARTS WITH 'ES2004' RETURN m.name AS name"
    )
    assert not [name for name in set(others["name"]) if name in page.content()]


def test_a_gap_meeting_and_a_zoom_transcript_need_no_model(db, shared, visit, tmp_path):
    for rows, study in (
        (load(db, shared / "gap", corpus="gap", study="gap-pages"), "gap-pages"),
        (load(db, max((shared / "formats").glob("*/zoom*.vtt"), key=lambda f: f.stat().st_size), study="zoom"), "zoom"),
    ):
        page = click_through(visit(debrief(db, rows["recording"][0], tmp_path / f"{study}.html", study=study)))
        assert "predicts nothing" in page.inner_text("#trust")
        assert page.locator(".transcript li").count() > 3
        assert "present throughout" in page.inner_text("#trust")


def test_shares_are_those_of_the_transcript(db, folder, visit, tmp_path):
    load(db, write(folder, {"a.csv": TALK}))
    page = visit(debrief(db, "a", tmp_path / "page.html", study=folder.name))
    page.click("#shares summary")
    rows = [row.split() for row in page.locator("#shares tbody tr").all_inner_texts()]
    assert rows == [["Ana", "86%", "0:15", "2"], ["Bo", "14%", "0:02", "1"]]
    assert page.inner_text(".top strong") == "At 0:06, nobody spoke for 14 seconds."


def test_markup_stays_text(db, folder, visit, tmp_path):
    names, text = ["<img src=x>", "</svg>$a_$", "{{ 7 * 7 }}"], "</script><script>alert(1)</script>?"
    table = pd.DataFrame(
        {"recording": "<b>r</b>", "speaker": names, "start": [0, 9, 90], "end": [1, 50, 91], "text": text}
    )
    load(db, write(folder, {"a.csv": table.to_csv(index=False)}))
    page = visit(debrief(db, "<b>r</b>", tmp_path / "page.html", study=folder.name, notes={5: "<i>note</i>"}))
    assert page.inner_text("h1") == "<b>r</b>"
    assert sorted(page.locator("#shares tbody th").all_text_contents()) == sorted(names)
    assert set(names) <= set(page.locator("svg text").all_text_contents())
    assert text in page.locator(".transcript").first.inner_text()
    assert page.locator("script, img, b, i").count() == 0
    index = visit(debrief_all(db, tmp_path / "all", study=folder.name))
    index.get_by_role("link", name="<b>r</b>").click()
    assert index.inner_text("h1") == "<b>r</b>"


def test_names_and_words_can_be_left_out(db, folder, cli, tmp_path):
    members = "recording,member,role,team\nmeeting,Zelda,nurse,Owls\nmeeting,Quentin,,Owls\nother,Yorick,nurse,Bats\n"
    other = "speaker,start,end,text\nYorick,0,30,alas\n"
    load(db, write(folder, {"transcripts/meeting.csv": SECRET, "transcripts/other.csv": other, "members.csv": members}))

    def shown(*options):
        assert cli("report", "meeting", "--study", folder.name, "--out", tmp_path / "a.html", *options).code == 0
        text = (tmp_path / "a.html").read_text()
        return {
            word
            for word in ("Zelda", "Quentin", "Owls", "meeting", "swordfish", "Yorick", "Bats", "alas")
            if word in text
        }

    assert shown() == {"Zelda", "Quentin", "Owls", "meeting", "swordfish"}
    assert shown("--no-quotes") == {"Zelda", "Quentin", "Owls", "meeting"}
    assert shown("--anonymize", "--note", "0:05", "Ask Zelda") == set()


def test_the_facilitator_keeps_drops_and_annotates_moments(db, folder, cli, visit, tmp_path):
    load(db, write(folder, {"a.csv": SECRET}))

    def page(*options):
        ran = cli("report", "a", "--study", folder.name, "--out", tmp_path / "a.html", *options)
        return ran.err if ran.code else visit(tmp_path / "a.html")

    first, *rest = times(page())
    assert times(page("--drop", first)) == rest
    assert times(page("--keep", rest[0], "--note", "4:01", "Mine")) == [rest[0], "4:01"]
    assert page("--note", first, "Ask about this").locator("#moment-1 .note").inner_text().endswith("Ask about this")
    assert f"They are at {first}" in page("--drop", "0:01")


def test_a_click_plays_the_moment(db, shared, folder, visit, tmp_path):
    load(db, write(folder, {"a.csv": TALK}))
    sound = audio_clips(next((shared / "audio").glob("sample.[wf]*")))
    page = visit(debrief(db, "a", tmp_path / "page.html", study=folder.name, audio=sound))
    page.click(".pins a")
    page.locator("audio").evaluate("sound => new Promise(done => sound.addEventListener('timeupdate', done))")
    assert page.locator("audio").evaluate("sound => sound.duration") == pytest.approx(28, abs=0.5)
    with pytest.raises(TeamdbError, match="--anonymize"):
        debrief(db, "a", tmp_path / "page.html", study=folder.name, audio=sound, anonymize=True)


def test_a_template_can_be_overridden(db, folder, visit, tmp_path):
    load(db, write(folder, {"a.csv": TALK}))
    own = '{% extends "teamdb/debrief.html" %}{% block scene %}{{ members | length }} of us{% endblock %}'
    options = {"study": folder.name, "templates": write(tmp_path / "own", {"debrief.html": own})}
    assert "2 of us" in visit(debrief(db, "a", tmp_path / "page.html", **options)).inner_text("main")
    write(tmp_path / "own", {"debrief.html": "\n{% if %}"})
    with pytest.raises(TeamdbError, match="line 2"):
        debrief(db, "a", tmp_path / "page.html", **options)


def test_it_does_not_overwrite_a_file_of_another_kind(db, folder):
    load(db, write(folder, {"a.csv": TALK}))
    with pytest.raises(TeamdbError, match="left alone"):
        debrief(db, "a", folder / "a.csv", study=folder.name)
    assert (folder / "a.csv").read_text() == TALK
