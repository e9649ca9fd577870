"""Short stretches of a recording's sound, small enough to put in a page."""

import io
from collections.abc import Callable
from pathlib import Path

from teamdb.errors import TeamdbError
from teamdb.etl.audio.decoding import samples

_RATE, _BITS_PER_S = 16_000, 32_000


def audio_clips(path: str | Path) -> Callable[[list[tuple[float, float]]], list[bytes]]:
    """For a debrief's `audio`: a function from spans in seconds, in order, to their sound as MP3."""
    if not Path(path).is_file():
        raise TeamdbError(f"There is no file {path}.")

    def clips(spans: list[tuple[float, float]]) -> list[bytes]:
        import av

        encoded = []
        for signal in samples(Path(path), _RATE, (((round(a * 1000), round(b * 1000)),) for a, b in spans)):
            if not len(signal):
                raise TeamdbError(f"{path} ends before the recording does. Check that it is the right file, and whole.")
            with av.open(memory := io.BytesIO(), "w", "mp3") as container:
                stream = container.add_stream("mp3", _RATE, layout="mono", bit_rate=_BITS_PER_S)
                frame = av.AudioFrame.from_ndarray(signal[None], "fltp", "mono")
                frame.rate = _RATE
                container.mux([*stream.encode(frame), *stream.encode(None)])
            encoded.append(memory.getvalue())
        return encoded

    return clips
