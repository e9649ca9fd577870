import runpy
from pathlib import Path

import jiwer
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyannote.core import Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate
from studies import extra, write

from teamdb.etl import check, transcribe
from teamdb.etl.transcription.words import _passages

TINY = "openai/whisper-tiny"


@pytest.fixture(scope="module")
def scoring(shared):
    extra("onnxruntime")
    names = runpy.run_path(Path(__file__).parents[2] / "benchmarks/transcription.py")
    turns, words = (names["utterances"](shared / "audio" / name) for name in ("sample.rttm", "sample.stm"))

    def errors(table):
        found = (names["annotation"](one) for one in (turns, table))
        der = DiarizationErrorRate()(*found, uem=Timeline([Segment(0, 30)]))
        return der, jiwer.wer(names["plain"](words), names["plain"](table))

    return errors, lambda folder: names["simulated_tracks"](shared / "audio/sample.wav", turns, folder)


def test_real_speech_becomes_a_table_that_loads(shared, scoring, cli, tmp_path):
    out = tmp_path / "call.csv"
    ran = cli("transcribe", shared / "audio/sample.wav", "--out", out, "--model", TINY)
    assert ran.code == 0, ran.err
    der, wer = scoring[0](pd.read_csv(out))
    assert (der < 0.25, wer < 0.4) == (True, True)
    assert check(out).recordings["members"][0] == 2


def test_turns_from_an_rttm_are_kept(shared, scoring):
    table = transcribe(shared / "audio/sample.wav", rttm=shared / "audio/sample.rttm", model=TINY, language="en")
    der, wer = scoring[0](table)
    assert (der, wer < 0.4, len(table)) == (pytest.approx(0, abs=1e-6), True, 10)


def test_tracks_name_their_speakers(scoring, tmp_path):
    table = transcribe(scoring[1](tmp_path / "tracks"), model=TINY)
    assert set(table["speaker"]) == {"speaker90", "speaker91"}
    assert scoring[0](table)[0] < 0.15


def test_corrections_are_not_overwritten(cli, tmp_path):
    out = write(tmp_path, {"a.csv": "corrected"}) / "a.csv"
    assert "--force" in cli("transcribe", tmp_path / "a.wav", "--out", out).err
    assert out.read_text() == "corrected"


@given(st.lists(st.tuples(st.integers(0, 200_000), st.integers(1, 90_000)), min_size=1, max_size=8))
def test_passages_cover_all_speech_once_and_fit_whisper(turns):
    start, length = np.array(turns).T
    covered = np.zeros(300_000, int)
    for opens, closes in _passages(start, start + length):
        assert 0 < closes - opens <= 30_000
        covered[opens:closes] += 1
    assert all((covered[at : at + span] == 1).all() for at, span in turns)
