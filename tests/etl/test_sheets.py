import csv
import datetime
import io

import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from studies import TALK, built, column, faults, said, write

from teamdb.etl import check, load
from teamdb.etl.agreement import icc
from teamdb.etl.sheets import cells
from teamdb.learn import graphs

STUDY = {
    "transcripts/a": [
        ["speaker", "start", "end", "text", "code"],
        ["NA", 0.5, 4.25, "Zoë, the “cliché”; twice", "007"],
        ["007", 3.5, 1234.5, 'say "go"', "b"],
    ],
    "members": [["recording", "member", "role", "leader"], ["a", "NA", "médecin", "true"], ["a", "007", "nurse", ""]],
    "ratings": [["recording", "start", "end", "quality"], ["a", 0, 360, 4.5]],
    "features": [["recording", "member", "start", "end", "pulse"], ["a", "007", 0, 15, 61.125]],
    "positions": [["recording", "member", "time", "x", "y"], ["a", "NA", 1.5, -0.25, 2.0]],
    "actions": [["recording", "member", "start", "end", "action", "object"], ["a", "NA", 0, 1.5, "cut", "skin"]],
}


def saved(rows, delimiter=",", comma=False, encoding="utf-8", title=False, blanks=False, pad="", case=str, end="\n"):
    def cell(value):
        return pad + (str(value).replace(".", ",") if comma and isinstance(value, float) else str(value)) + pad

    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=end)
    if title:
        writer.writerows([["Export of recording a, March"], ["Member", "all"], []])
    for row in [list(map(case, rows[0])), *rows[1:]]:
        writer.writerows([list(map(cell, row)), *([[""] * len(row), []] if blanks else [])])
    return text.getvalue().encode(encoding)


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return built(tmp_path_factory.mktemp("clean"), {f"{name}.csv": saved(rows) for name, rows in STUDY.items()})


def test_a_table_copied_out_of_markdown_is_the_same(clean, folder):
    fenced = {f"{name}.csv": b"```csv\n" + saved(rows) + b"```\n" for name, rows in STUDY.items()}
    assert built(folder, fenced).digest == clean.digest


def test_the_clean_study_is_read_as_written(clean):
    assert said(clean) == [("NA", 0.5, 4.25, "Zoë, the “cliché”; twice"), ("007", 3.5, 1234.5, 'say "go"')]
    assert [utterance["code"] for utterance in clean.utterances] == ["007", "b"]
    assert [(m["name"], m["role"], m["leader"]) for m in clean.members] == [
        ("007", "nurse", False),
        ("NA", "médecin", True),
    ]
    assert (column(clean, "pulse", "007")[0], clean.ratings[0]["value"]) == (61.125, 4.5)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.fixed_dictionaries(
        {
            "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
            "title": st.booleans(),
            "blanks": st.booleans(),
            "pad": st.sampled_from(["", " ", "\u00a0"]),
            "case": st.sampled_from([str, str.upper, str.title]),
            "end": st.sampled_from(["\n", "\r\n", "\r"]),
        }
    ),
    st.sampled_from([(",", False), ("\t", False), ("|", False), (";", False), (";", True)]),
)
def test_sheets_load_the_same_however_they_were_saved(clean, folder, habits, separators):
    files = {f"{name}.csv": saved(rows, *separators, **habits) for name, rows in STUDY.items()}
    assert built(folder, files).digest == clean.digest


def test_workbooks_load_as_csv_does(clean, folder):
    files = {f"{name}.xlsx": workbook(data=[["A title"], [], *rows]) for name, rows in STUDY.items()}
    assert built(folder, files).digest == clean.digest


@pytest.mark.parametrize(
    "text",
    [
        "Participant,Begin Time,Duration\nA,0,1.5\nB,75.5,2",
        "speaker,start_ms,End (ms)\nA,0,1500\nB,75500,77500",
        "speaker,start,end\nA,0:00,0:01.5\nB,01:15.5,1:17.500",
        "speaker;start;end\nA;00:00:00,000;00:00:01,500\nB;00:01:15,500;00:01:17,500",
        "speaker,start,end\nA,0s,1500ms\nB,1m 15.5s,77.5 sec",
        "speaker,start,end\nA,14:03:00,14:03:01.5\nB,14:04:15.5,14:04:17.5",
        "speaker,start,end\nA,11:59:00 PM,11:59:01.5 PM\nB,12:00:15.5 AM,12:00:17.5 AM",
        "speaker,start,end\nA,2024-03-01 23:59:00,2024-03-01 23:59:01.5\nB,2024-03-02T00:00:15.5,2024-03-02T00:00:17.5",
        "speaker,start,end\nA,01/03/2024 23:59:00,01/03/2024 23:59:01.5\nB,02/03/2024 00:00:15.5,02/03/2024 00:00:17.5",
        "speaker,start,end\nA,3/1/2024 23:59:00,3/1/2024 23:59:01.5\nB,3/2/2024 00:00:15.5,3/2/2024 00:00:17.5",
        "speaker,start,end\nA,1709287200,1709287201.5\nB,1709287275.5,1709287277.5",
        "sep=;\nspeaker;start;end\nA;0;1,5\nspeaker;start;end\nB;75,5;77,5",
        "speaker start end\nA  0    1.5\nB  75.5 77.5",
    ],
)
def test_times_and_headers_as_people_write_them(folder, text):
    assert said(built(folder, {"a.csv": text})) == [("A", 0, 1.5, None), ("B", 75.5, 77.5, None)]


@pytest.mark.parametrize(("first", "second"), [("01/03/2024", "02/03/2024"), ("3/1/2024", "3/2/2024")])
def test_a_date_is_read_one_way_across_columns(folder, first, second):
    text = f"speaker,start,end\nA,{first} 23:59:50,{second} 00:00:10"
    assert said(built(folder, {"a.csv": text})) == [("A", 0, 20, None)]


def test_a_workbooks_times(folder):
    rows = [["speaker", "start", "end"], ["A", datetime.time(0, 0, 5), datetime.timedelta(seconds=75.5)]]
    assert said(built(folder, {"a.xlsx": workbook(data=rows)})) == [("A", 5, 75.5, None)]


def test_a_row_of_totals_is_no_member(folder):
    assert len(built(folder, {"a.csv": TALK + "Total,23.5,41,"}).members) == 2


def test_a_spreadsheets_day_numbers_are_not_taken_for_seconds(folder):
    assert "day numbers" in faults(folder, {"a.csv": "speaker,start,end\nA,45352.375,45352.375046"})[0]


def test_numbers_typed_as_text_in_a_workbook(folder):
    rows = [["speaker", "start", "end"], ["A", 1.125, 2], ["B", "1.232", "1.234,5"]]
    assert said(built(folder, {"a.xlsx": workbook(data=rows)})) == [("A", 1.125, 2, None), ("B", 1232, 1234.5, None)]


def test_text_that_looks_the_same_is_the_same(folder):
    graph = built(folder, {"Zoe\u0308.csv": "speaker,start,end,text\nZoe\u0308\u00a0Li,０．５,1,cafe\u0301"})
    assert (graph.name, said(graph)) == ("Zoë", [("Zoë Li", 0.5, 1, "café")])


def test_a_cell_merged_down_holds_for_each_row(folder):
    book = openpyxl.load_workbook(io.BytesIO(workbook(data=[["speaker", "start", "end"], ["A", 0, 1], [None, 2, 3]])))
    book["data"].merge_cells("A2:A3")
    book.save(folder / "a.xlsx")
    assert said(built(folder, {})) == [("A", 0, 1, None), ("A", 2, 3, None)]


def test_sheets_share_the_transcripts_wall_clock(folder):
    files = {
        "a.csv": "speaker,start,end\nA,2024-03-01 09:00:20,2024-03-01 09:00:25",
        "ratings.csv": "start,end,q\n09:00:00,09:06:00,3",
    }
    graph = built(folder, files)
    assert (said(graph), graph.ratings[0]["end_s"]) == ([("A", 20, 25, None)], 360)


def test_times_that_read_two_ways_are_refused_until_settled(folder):
    files = {"a.csv": "speaker,start,end\nA,01:00:20,01:00:25", "ratings.csv": "start,end,q\n0,360,3"}
    assert "could be times of day" in faults(folder, files)[0]
    assert said(built(folder, {}, clock="elapsed")) == [("A", 3620, 3625, None)]
    assert "could be 1.234 or 1234" in faults(folder, {"a.csv": 'speaker,start,end\nA,1,"1,234"'})[0]


@given(
    st.integers(-(10**9), 10**9),
    st.sampled_from([("", "."), ("", ","), (",", "."), (".", ","), (" ", ","), ("'", ".")]),
)
def test_numbers_in_any_convention(hundredths, marks):
    text = f"{hundredths / 100:,.2f}".translate({ord(","): marks[0], ord("."): marks[1]})
    assert cells.number(text, None) == hundredths / 100


def test_own_headers_and_encodings_are_named_in_settings(folder):
    text = "Kto,Od,Do\nŁukasz,0,1".encode("cp1250")
    columns = {"speaker": "kto", "start": "Od", "end": "Do"}
    assert said(built(folder, {"a.csv": text}, columns=columns, encoding="cp1250")) == [("Łukasz", 0, 1, None)]


def test_names_match_in_any_case(folder):
    files = {"Case 1.csv": TALK + "ana ,40,41,x", "members.csv": "recording,member,role\nCASE 1.wav,Ana,surgeon"}
    assert [(member["name"], member.get("role")) for member in built(folder, files).members] == [
        ("Ana", "surgeon"),
        ("Bo", None),
    ]


def test_a_roster_without_recordings_describes_whoever_speaks(folder):
    files = {"a.csv": TALK, "b.csv": "speaker,start,end\nBo,0,1", "members.csv": "member,role\nAna,x\nBo,y"}
    assert check(write(folder, files)).recordings["names"].tolist() == ["Ana, Bo", "Bo"]


HEADER = ["recording", "c1", "c2"]


@pytest.mark.parametrize(
    "files",
    [
        {"ratings.csv": "recording,rater,c1,c2\na,x,2,3\na,y,7,-99"},
        {"ratings_x.csv": "recording,c1,c2\na,2,3", "ratings-y.tsv": "recording\tc1\tc2\na\t7\tNA"},
        {"ratings/x.csv": "recording,c1,c2\na,2,3", "ratings/y.xlsx": workbook(one=[HEADER, ["a", 7, None]])},
        {"ratings.xlsx": workbook(x=[HEADER, ["a", 2, 3]], y=[HEADER, ["a", 7, -99]], help=[["Rate from 1 to 7"]])},
    ],
)
def test_items_and_raters_in_one_sheet_or_one_each(db, folder, files):
    toml = 'missing = [-99]\n[targets.talk]\nscale = [1, 7]\nitems = ["C1", "c2"]'
    graph = built(folder, {"a.csv": TALK, "study.toml": toml, **files})
    assert [(r["target"], r["rater"], r["value"]) for r in graph.ratings] == [("talk", "x", 2.5), ("talk", "y", 7)]
    load(db, folder)
    assert graphs(db, folder.name, target="talk").segments[0].outcome == 5


def test_icc_on_shrout_and_fleiss_example(folder):
    ratings = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]])
    assert icc(ratings) == pytest.approx((0.29, 0.62), abs=0.005)
    rows = [f"{rater},{t},{t + 1},{value}" for (t, rater), value in np.ndenumerate(ratings)]
    sheet = "\n".join(["rater,start,end,q", *rows, "visitor,7,8,3"])
    (row,) = check(write(folder, {"a.csv": TALK, "ratings.csv": sheet})).agreement.to_dict("records")
    assert (row["raters"], row["spans"], row["icc_mean"]) == (4, 6, icc(ratings)[1])


def test_positions_give_place_and_displacement(folder):
    samples = "member,time,x,y\nAna,2,3,4\nAna,0,0,0\nAna,14,3,5\nAna,15,3,7\nAna,31,9,9\nBo,1,NA,"
    graph = built(folder, {"a.csv": TALK, "positions.csv": samples})
    assert column(graph, "x", "Ana") == [2, 3, 9]
    assert column(graph, "displacement_mean", "Ana") == [3, 2, None]
    assert column(graph, "displacement_sd", "Ana") == [2, 0, None]
    assert column(graph, "x", "Bo") == [None] * 3


def test_actions_reach_the_model_one_hot(db, folder):
    triplets = "member,start,end,action,object\nAna,0,20,Holding,saw\nAna,16,17,cutting,\nBo,0,1,holding,Saw"
    load(db, write(folder, {"a.csv": TALK, "actions.csv": triplets}))
    found = graphs(db, folder.name, features=["action"])
    assert list(map(str, found.columns)) == ["actions=cutting", "actions=holding:saw"]
    assert found.values[0].tolist() == [[[0, 1], [0, 1]], [[1, 1], [0, 0]], [[0, 0], [0, 0]]]


def test_check_needs_no_database_and_says_what_becomes_of_each_column(cli, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("TEAMDB_HOME", str(tmp_path / "unused"))
    ran = cli("load", write(folder, {"a.csv": "Wer,start,end,Act\nA,0,1,ask"}), "--check", "--column", "speaker", "Wer")
    assert ran.code == 0
    assert "a.csv: Wer -> speaker" in ran.err
    assert "a.csv: Act -> utterance property act" in ran.err
    assert not (tmp_path / "unused").exists()
