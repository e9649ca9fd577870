"""Speed and memory of voice extraction on long audio, made by repeating a real clip and its turns.

uv run --extra voice python benchmarks/voice.py ../shared/data/audio/gap_group2.mp3 [HOURS]
"""

import math
import os
import resource
import sys
import tempfile
import time
import wave
from pathlib import Path

import numpy as np
import pandas as pd

from teamdb.etl.audio.decoding import blocks, describe
from teamdb.etl.prepare import prepare


def main(clip: Path, hours: float) -> None:
    rate = describe(clip)[1]
    signal = (np.concatenate(list(blocks(clip, rate))) * 32767).clip(-32768, 32767).astype("<i2")
    seconds = len(signal) / rate
    turns = pd.DataFrame(prepare(clip.with_suffix(".rttm"), {}).graphs[0].utterances)
    repeats = math.ceil(hours * 3600 / seconds)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TEAMDB_HOME"] = scratch
        with wave.open(f"{scratch}/long.wav", "wb") as sound:
            sound.setparams((1, 2, rate, 0, "NONE", ""))
            for _ in range(repeats):
                sound.writeframes(signal.tobytes())
        shifted = (
            turns.assign(start_s=turns["start_s"] + n * seconds, end_s=turns["end_s"] + n * seconds)
            for n in range(repeats)
        )
        pd.concat(shifted).to_csv(f"{scratch}/long.csv", index=False)
        for label in ("first load", "cached"):
            began = time.perf_counter()
            (graph,) = prepare(Path(scratch, "long.csv"), {"voice": True}).graphs
            took = time.perf_counter() - began
            peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            measured = sum("loudness" in state for state in graph.states)
            print(
                f"{label}: {repeats * seconds / 3600:.1f} h at {rate} Hz, {measured} states measured, {took:.1f} s, "
                f"{repeats * seconds / took:.0f}x real time, peak {peak_mb:.0f} MB"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]) if len(sys.argv) > 2 else 2)
