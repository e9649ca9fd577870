"""Every reader on a small file of our own, under its own name and under others."""

import io
import json
import subprocess
import sys

import openpyxl
import pytest
from studies import built, faults, said, write

from teamdb.etl import readers

ELAN_TIER = (
    '<TIER TIER_ID="{0}" PARTICIPANT="{0}"><ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{1}" '
    'TIME_SLOT_REF1="t{1}" TIME_SLOT_REF2="t{2}"><ANNOTATION_VALUE>{3}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION>'
    "</ANNOTATION></TIER>"
)
AWS_TURNS = [
    {"start_time": "1", "end_time": "2", "speaker_label": "Ana"},
    {"start_time": "3", "end_time": "4", "speaker_label": "Bo"},
]


def workbook():
    book = openpyxl.Workbook()
    for row in (["speaker", "start", "end", "text"], ["Ana", 1, 2, "who, time"], ["Bo", 3, 4, "Yes"]):
        book.active.append(row)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


# "who, time" would do as a table's header.
SAID = [("Ana", 1, 2, "who, time"), ("Bo", 3, 4, "Yes")]
SAMPLES = {
    "WebVTT": "WEBVTT\n\n00:01.000 --> 00:02.000\nAna: who, time\n\n00:03.000 --> 00:04.000\nBo: Yes\n",
    "SRT": "1\n00:00:01,000 --> 00:00:02,000\nAna:\nwho, time\n\n2\n00:00:03,000 --> 00:00:04,000\nBo: Yes\n",
    "Whisper or AWS JSON": json.dumps(
        {"segments": [dict(zip(("speaker", "start", "end", "text"), row, strict=True)) for row in SAID]}, indent=1
    ),
    "ELAN": '<?xml version="1.0"?>\n<ANNOTATION_DOCUMENT VERSION="3.0" xsi:noNamespaceSchemaLocation="EAFv3.0.xsd" '
    'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><HEADER/><TIME_ORDER>'
    + "".join(f'<TIME_SLOT TIME_SLOT_ID="t{second}" TIME_VALUE="{second}000"/>' for second in range(1, 5))
    + f"</TIME_ORDER>{''.join(ELAN_TIER.format(*row) for row in SAID)}</ANNOTATION_DOCUMENT>",
    "TextGrid": 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n4\n<exists>\n2\n'
    + "".join('"IntervalTier"\n"{}"\n0\n4\n1\n{}\n{}\n"{}"\n'.format(*row) for row in SAID),
    "RTTM": "SPEAKER a 1 1.0 1.0 <NA> <NA> Ana <NA> <NA>\nSPEAKER a 1 3.0 1.0 <NA> <NA> Bo <NA> <NA>\n",
    "STM": ";; comment\na 1 Ana 1.0 2.0 who, time\na 1 Bo 3.0 4.0 Yes\n",
    "chat log": "00:00:01 Ana: who, time\n00:00:03 Bo: Yes\n",
    "CSV or TSV": 'Ward 3\nspeaker,start,end,text\nAna,1,2,"who, time"\nBo,3,4,Yes\n',
    "workbook": workbook(),
}
EXPECTED = {
    "RTTM": [("Ana", 1, 2, None), ("Bo", 3, 4, None)],
    "chat log": [("Ana", 1, 1, "who, time"), ("Bo", 3, 3, "Yes")],
}


@pytest.mark.parametrize("form", readers.FORMATS, ids=lambda form: form.name)
def test_a_file_reads_the_same_whatever_its_suffix(folder, form):
    file = f"a{form.suffixes[0]}"
    graph = built(folder / "usual", {file: SAMPLES[form.name]})
    assert said(graph) == EXPECTED.get(form.name, SAID)
    for suffix in (".txt", ".csv", ".vtt", ".json", ".stm", ".xls", ".dat", ""):
        renamed = built(folder / f"as{suffix}", {f"transcripts/a{suffix}": SAMPLES[form.name]})
        assert renamed.digest == graph.digest, suffix


@pytest.mark.parametrize(
    "results",
    [
        {"audio_segments": [AWS_TURNS[0] | {"transcript": "Go on."}, AWS_TURNS[1] | {"transcript": "Yes"}]},
        {
            "speaker_labels": {"segments": AWS_TURNS},
            "items": [
                {"start_time": "1", "alternatives": [{"content": "Go"}]},
                {"start_time": "1.5", "alternatives": [{"content": "on"}]},
                {"alternatives": [{"content": "."}]},
                {"start_time": "3", "alternatives": [{"content": "Yes"}]},
            ],
        },
    ],
)
def test_both_forms_of_aws_transcribe(folder, results):
    graph = built(folder, {"a.json": json.dumps({"results": results})})
    assert said(graph) == [("Ana", 1, 2, "Go on."), ("Bo", 3, 4, "Yes")]


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("a.csv", "2024-03-01 10:00 Export: ward 3\nwer,von,bis\nAna,1,2\n", "the header has no"),
        ("a.tsv", "Ana\tAna\t1.25\t3.5\t2.25\thello\nBo\tBo\t4.0\t5.0\t1.0\tyes\n", "the header has no"),
        ("a.dat", "10:00 Reminder: buy milk\nand other notes\n", "not a transcript format"),
        ("a.xlsx", "just words", "not a readable workbook"),
        ("a.eaf.001", SAMPLES["ELAN"], "named as a backup"),
    ],
)
def test_a_chance_likeness_is_not_read_as_a_format(folder, name, text, fault):
    (message,) = faults(folder, {f"transcripts/{name}": text})
    assert fault in message


def test_a_parsing_library_loads_only_for_its_format(folder):
    program = (
        "import sys; from teamdb.etl import check; check(sys.argv[1]);"
        "print(*{'webvtt', 'pympi', 'praatio', 'python_calamine'} & sys.modules.keys())"
    )
    write(folder, {"a.txt": SAMPLES["WebVTT"]})
    done = subprocess.run([sys.executable, "-c", program, folder], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["webvtt"]
