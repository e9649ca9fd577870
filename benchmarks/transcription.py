"""Diarization error and word error of each route of `teamdb transcribe`, on the public clips.

uv run --extra transcribe python benchmarks/transcription.py ../shared/data [WHISPER_MODEL]
"""

import re
import sys
import tempfile
import time
import wave
from pathlib import Path

import jiwer
import numpy as np
import pandas as pd
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from teamdb.etl import transcribe
from teamdb.etl.audio.decoding import blocks, describe
from teamdb.etl.prepare import prepare
from teamdb.etl.transcription import RATE
from teamdb.etl.transcription.words import DEFAULT_MODEL

CLIPS = ("sample.wav", "tst00.wav", "gap_group2.mp3")
BLEED = 0.1


def utterances(path: Path, corpus: str | None = None, name: str | None = None) -> pd.DataFrame:
    graph = next(graph for graph in prepare(path, {}, corpus=corpus).graphs if name in (None, graph.name))
    return pd.DataFrame(graph.utterances).rename(columns={"member": "speaker", "start_s": "start", "end_s": "end"})


def annotation(table: pd.DataFrame) -> Annotation:
    turns = Annotation()
    for row in table.itertuples():
        turns[Segment(row.start, row.end), row.Index] = row.speaker
    return turns.support()


def plain(table: pd.DataFrame) -> str:
    text = re.sub(r"\[unclear\]", " ", " ".join(table["text"].fillna("")).lower().replace("’", "'"))
    return " ".join(re.findall(r"[a-z0-9']+", text))


def simulated_tracks(audio: Path, reference: pd.DataFrame, folder: Path) -> Path:
    """The real clip for each speaker, turned down by 20 dB outside their reference turns."""
    signal = np.concatenate(list(blocks(audio, RATE)))
    folder.mkdir()
    for speaker, turns in reference.groupby("speaker"):
        gain = np.full(len(signal), BLEED)
        for row in turns.itertuples():
            gain[int(row.start * RATE) : int(row.end * RATE)] = 1
        with wave.open(str(folder / f"{speaker}.wav"), "wb") as track:
            track.setparams((1, 2, RATE, 0, "NONE", ""))
            track.writeframes((signal * gain * 32767).clip(-32768, 32767).astype("<i2").tobytes())
    return folder


def main(data: Path, model: str) -> None:
    said = {"sample": utterances(data / "audio/sample.stm"), "gap_group2": utterances(data / "gap", "gap", "group-02")}
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for audio in (data / "audio" / name for name in CLIPS):
            reference = utterances(audio.with_suffix(".rttm"))
            seconds = describe(audio)[0] / 1000
            routes = {
                "segmentation model": (audio, {}),
                "the same, --speakers": (audio, {"speakers": reference["speaker"].nunique()}),
                "--rttm": (audio, {"rttm": audio.with_suffix(".rttm")}),
                "simulated tracks": (simulated_tracks(audio, reference, Path(scratch, audio.stem)), {}),
            }
            for route, (source, options) in routes.items():
                began = time.perf_counter()
                table = transcribe(source, model=model, language="en", **options)
                row = {"clip": audio.stem, "route": route, "speakers": table["speaker"].nunique()}
                row["x_real_time"] = seconds / (time.perf_counter() - began)
                whole = Timeline([Segment(0, seconds)])
                row["der"] = DiarizationErrorRate()(annotation(reference), annotation(table), uem=whole)
                row["wer"] = jiwer.wer(plain(said[audio.stem]), plain(table)) if audio.stem in said else None
                rows.append(row)
    print(pd.DataFrame(rows).round(3).to_string(index=False))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else DEFAULT_MODEL)
