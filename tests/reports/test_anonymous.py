import html
import re
import unicodedata

import pytest
from studies import CASES, write

from teamdb import TeamdbError
from teamdb.etl import load
from teamdb.reports import debrief, debrief_all
from teamdb.reports.debriefs.cast import Cast
from teamdb.reports.debriefs.redaction import Redactor
from teamdb.store.reading.timelines import Recording

NAMES = r"\bana\b|silva|\bbo\b|chen|田中|pid77|falcon|smith|knee|quentin|rosalind|zebulon|xylophone"


def recording(name, team, roles):
    members = [{"name": member, "role": role, "person": None} for member, role in roles.items()]
    members[0]["person"] = f"{team[0]}-0771"
    return Recording(name, team, 60, 4, 15, "", False, [], members, [])


@pytest.mark.parametrize(
    ("note", "shown"),
    [
        ("Ask Ana why Dr Silva overruled bo chen", "Ask surgeon why Dr surgeon overruled nurse"),
        (
            "SILVA's, Anas and Ana’s turn; Silva Ana, anasilva",
            "surgeon's, surgeon and surgeon’s turn; surgeon, surgeon",
        ),
        ("Chen spoke, then Li Chen and Chen Bo", "someone spoke, then scribe and nurse"),
        (unicodedata.normalize("NFD", "josé Müller, Jose or Mueller"), "porter, porter or porter"),
        ("田中さんと太郎に、Anaさんが", "runnerさんとrunnerに、surgeonさんが"),
        ("We will ask will, as Will said", "We will ask student, as student said"),
        ("f-0771 of falcon in SMITH HIP 2024", "surgeon of this team in this recording"),
        ("Smith's hip in 2024", "this recording's hip in 2024"),
        ("Quentin of the Owls, in other-knee", "someone else of the another team, in another recording"),
        ("The nurse on the team: both banana boxes, 田んぼ", "The nurse on the team: both banana boxes, 田んぼ"),
    ],
)
def test_names_in_notes(note, shown):
    roles = {"Ana Silva": "surgeon", "Nurse Bo Chen": "nurse", "Li Chen": "scribe", "José Müller": "porter"}
    roles |= {"田中太郎": "runner", "Will": "student"}
    ours, theirs = recording("smith-hip-2024", "Falcon", roles), recording("other-knee", "Owls", {"Quentin": None})
    cast = Cast([{"name": name, "role": role, "short": role} for name, role in roles.items()], [], True)
    assert Redactor(ours, cast, [ours, theirs])(note) == shown


@pytest.fixture(scope="module")
def study(db):
    load(db, CASES / "anonymize-notes/study", study="falcon-notes")
    return "falcon-notes"


def leaks(page):
    return re.findall(NAMES, html.unescape(page.name + page.read_text()), re.IGNORECASE)


def test_the_source_of_an_anonymous_page_names_nobody(db, study, tmp_path):
    note = "Ask Ana why Dr Silva overruled bo chen, 田中さん, PID772, teamfalcon, smith-hip-2024 and rosalind"
    page = debrief(db, "smith-hip-2024", tmp_path / "a.html", study=study, anonymize=True, notes={30: note})
    assert "Ask surgeon why Dr surgeon overruled member" in page.read_text()
    assert leaks(page) == []


def test_anonymous_pages_replace_an_earlier_runs_and_nothing_else(db, study, tmp_path):
    debrief_all(db, tmp_path, study=study)
    named = tmp_path / "002-smith-hip-2024.html"
    assert leaks(named)
    as_released = named.read_text().replace("<!-- Written by teamdb. -->", "")
    users_files = {"001-agenda.html": "<title>Debrief: mine</title>", "notes.txt": "mine"}
    write(tmp_path, {"007-removed-since.html": as_released, "annotated.html": as_released, **users_files})
    with pytest.raises(TeamdbError, match=r"annotated\.html, which may name people"):
        debrief_all(db, tmp_path, study=study, anonymize=True)
    assert named.exists()

    (tmp_path / "annotated.html").unlink()
    debrief_all(db, tmp_path, study=study, anonymize=True)
    assert {page.name for page in tmp_path.iterdir()} == {
        "001-debrief.html",
        "002-debrief.html",
        "index.html",
        *users_files,
    }
    assert [leak for page in tmp_path.iterdir() for leak in leaks(page)] == []


def test_a_users_own_index_is_not_replaced(db, study, tmp_path):
    write(tmp_path, {"index.html": "mine"})
    with pytest.raises(TeamdbError, match="does not know as its own"):
        debrief_all(db, tmp_path, study=study)
    assert [page.read_text() for page in tmp_path.iterdir()] == ["mine"]
