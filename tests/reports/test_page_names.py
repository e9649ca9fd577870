import pytest

import teamdb
from teamdb.reports import check_comparison_path


@pytest.mark.parametrize("which", [["a"], ["--all"], []])
@pytest.mark.parametrize("name", ["x.pdf", "x.DOCX"])
def test_another_format_is_refused_before_the_database_is_asked(cli, tmp_path, monkeypatch, which, name):
    monkeypatch.setattr(teamdb, "connect", lambda: pytest.fail("The work has begun."))
    ran = cli("report", *which, "--out", tmp_path / name)
    assert (ran.code, "print it" in ran.err, list(tmp_path.iterdir())) == (1, True, [])


def test_a_comparison_goes_to_a_page_or_a_folder(tmp_path):
    for name in ("x.html", "results", "results-v1.2", "results.v2"):
        check_comparison_path(tmp_path / name)
    (tmp_path / "taken").touch()
    for name, cause in {"x.pdf": "print it", "x.csv": "without .csv", "taken": "not a folder"}.items():
        with pytest.raises(teamdb.TeamdbError, match=cause):
            check_comparison_path(tmp_path / name)
