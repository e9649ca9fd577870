"""pyannote's segmentation model: which of up to three voices is active in each frame of about ten seconds."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from teamdb.etl.audio.decoding import describe, samples
from teamdb.etl.features.windows import merged
from teamdb.etl.transcription import RATE, Turn
from teamdb.system import hub
from teamdb.system.extras import require

MODEL = "onnx-community/pyannote-segmentation-3.0"
CHUNK_MS = 10_000

# The model's seven classes are nobody, each voice alone, and each pair.
_VOICES = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]])
# In samples: how far apart the model's frames are, and where the first one's centre lies.
_FRAME_STEP = 270
_FRAME_CENTRE = 495
_SHORTEST_PAUSE_MS = 250
_SHORTEST_TURN_MS = 100


def voices(signal: np.ndarray) -> np.ndarray:
    """[milliseconds, 3]: the probability that each voice is active. Voices are numbered afresh in every call."""
    padded = np.pad(signal, (0, max(0, RATE - len(signal))))
    session = _session()
    log_p = session.run(None, {session.get_inputs()[0].name: padded[None, None].astype(np.float32)})[0][0]
    frames = (np.arange(len(signal) * 1000 // RATE) * RATE / 1000 - _FRAME_CENTRE) / _FRAME_STEP
    return (np.exp(log_p) @ _VOICES)[frames.round().astype(int).clip(0, len(log_p) - 1)]


def chunk_starts(path: Path) -> range:
    return range(0, describe(path)[0], CHUNK_MS)


def chunks(path: Path, starts: range) -> Iterator[np.ndarray]:
    return samples(path, RATE, (((start, start + CHUNK_MS),) for start in starts))


def stretches(active: np.ndarray, start_ms: int) -> np.ndarray:
    """[count, 2]: where a mask of milliseconds is true."""
    return start_ms + np.flatnonzero(np.diff(active, prepend=False, append=False)).reshape(-1, 2)


def turns(speaker: str, by_chunk: list[np.ndarray]) -> list[Turn]:
    """A speaker's `stretches`, joined across short pauses."""
    start_ms, end_ms = np.concatenate([np.zeros((0, 2), int), *by_chunk]).T
    start_ms, padded_end_ms = merged(start_ms, end_ms + _SHORTEST_PAUSE_MS)
    joined = zip(start_ms.tolist(), (padded_end_ms - _SHORTEST_PAUSE_MS).tolist(), strict=True)
    return [Turn(start, end, speaker) for start, end in joined if end - start >= _SHORTEST_TURN_MS]


@cache
def _session() -> Any:
    runtime = require("onnxruntime", "transcribe")
    runtime.disable_telemetry_events()
    with hub.loading(MODEL, "transcribe"):
        file = require("huggingface_hub", "transcribe").hf_hub_download(MODEL, "onnx/model.onnx")
    return runtime.InferenceSession(file, providers=["CPUExecutionProvider"])
