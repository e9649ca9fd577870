"""Short stretches of a recording's sound, small enough to put in a page."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from teamdb.errors import TeamdbError
from teamdb.etl.audio.decoding import samples

_RATE = 16_000
_BITS_PER_S = 32_000


def audio_clips(path: str | Path) -> Callable[[list[tuple[float, float]]], list[bytes]]:
    """The sound of a recording, for a debrief's `audio`.

    Args:
        path: An audio or video file that starts when the recording does.

    Returns:
        A function from spans in seconds, in order of start, to the sound of each as MP3.
    """
    if not Path(path).is_file():
        raise TeamdbError(f"There is no file {path}.")
    return partial(_clips, Path(path))


def _clips(path: Path, spans: list[tuple[float, float]]) -> list[bytes]:
    clips = [((round(start_s * 1000), round(end_s * 1000)),) for start_s, end_s in spans]
    encoded = []
    for signal in samples(path, _RATE, clips):
        if not len(signal):
            raise TeamdbError(f"{path} ends before the recording does. Check that it is the right file, and whole.")
        encoded.append(_as_mp3(signal))
    return encoded


def _as_mp3(signal: np.ndarray) -> bytes:
    import av

    memory = io.BytesIO()
    with av.open(memory, "w", "mp3") as container:
        stream = container.add_stream("mp3", _RATE, layout="mono", bit_rate=_BITS_PER_S)
        frame = av.AudioFrame.from_ndarray(signal[None], "fltp", "mono")
        frame.rate = _RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return memory.getvalue()
