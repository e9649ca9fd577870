import subprocess
import sys

import openpyxl
import pytest
from studies import built, faults, write

from teamdb.etl.checks import soundness

_PEAK = """
import resource, sys
from teamdb.cli.main import run
resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9,) * 2)
run(["load", "--check", sys.argv[1]])
"""


def stray_cell(folder):
    workbook = openpyxl.Workbook()
    for row in (["speaker", "start", "end"], ["Ana", 0, 1]):
        workbook.active.append(row)
    workbook.active["XFD1048576"] = "x"
    workbook.save(folder / "a.xlsx")


def rows(count, members, step_s, length_s=1):
    return "speaker,start,end\n" + "".join(
        f"m{n % members},{n * step_s},{n * step_s + length_s}\n" for n in range(count)
    )


TOO_LARGE = {
    "windows": lambda folder: write(folder, {"a.csv": "speaker,start,end\nAna,0,15000000\n"}),
    "members": lambda folder: write(folder, {"a.csv": rows(5000, 5000, 30)}),
    "utterances": lambda folder: write(folder, {"a.csv": rows(soundness.MAX_UTTERANCES + 1, 2, 1)}),
    "states": lambda folder: write(folder, {"a.csv": rows(200, 200, 800)}),
    "edges": lambda folder: write(folder, {"a.csv": rows(200, 200, 0, 600)}),
    "MB": lambda folder: write(folder, {"a.csv": b"Ana,0,1\n" * 7_000_000}),
    "cells": stray_cell,
}


@pytest.mark.parametrize("limit", TOO_LARGE)
def test_input_past_a_limit_is_refused_within_2_gb(folder, limit):
    TOO_LARGE[limit](folder)
    done = subprocess.run([sys.executable, "-c", _PEAK, folder], capture_output=True, text=True)
    assert (done.returncode, "limit" in done.stderr, limit in done.stderr) == (1, True, True), done.stderr
    assert "Traceback" not in done.stderr


def test_30_members_for_12_hours_are_within_the_limits(folder):
    assert len(built(folder, {"a.csv": rows(14_400, 30, 3, 2)}).states) == 30 * 12 * 240


@pytest.mark.parametrize("entity", ['"Ana"', 'SYSTEM "name.txt"'])
def test_xml_entities_are_not_resolved(folder, entity):
    document = f"<!DOCTYPE a [<!ENTITY name {entity}>]><ANNOTATION_DOCUMENT>&name;</ANNOTATION_DOCUMENT>"
    (fault,) = faults(folder, {"transcripts/a.eaf": document, "transcripts/.name.txt": "Ana"})
    assert "declares XML entities" in fault
