"""Reading stretches of an audio or video file in one pass, holding no more than the stretch at hand."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from teamdb.errors import InputError, Problem

SUFFIXES = (".wav", ".flac", ".mp3", ".mp4", ".m4a", ".ogg", ".opus", ".aac", ".mov", ".mkv", ".webm")

# Spans in milliseconds, in order, whose samples are joined end to end.
Clip = tuple[tuple[int, int], ...]

_BLOCK_SAMPLES = 65_536


@contextmanager
def _stream(path: Path) -> Iterator[Any]:
    import av

    try:
        # A playlist under an audio file's name could otherwise make the decoder open other files or addresses.
        options = {"format_whitelist": "wav,w64,flac,mp3,mov,mp4,m4a,ogg,aac,matroska,webm"}
        with av.open(str(path.absolute()), options=options) as container:
            if not container.streams.audio:
                raise InputError([Problem(path.name, None, "the file has no sound.")])
            yield container.streams.audio[0]
    except av.FFmpegError as error:
        raise InputError([Problem(path.name, None, f"the file cannot be read as audio ({error.strerror}).")]) from None


def describe(path: Path) -> tuple[int, int]:
    """The sound's length in milliseconds and its sample rate."""
    with _stream(path) as stream:
        seconds = stream.duration * stream.time_base if stream.duration else (stream.container.duration or 0) / 1e6
        return round(seconds * 1000), stream.rate


def blocks(path: Path, rate: int) -> Iterator[np.ndarray]:
    """The whole sound as float32 blocks. Channels are averaged."""
    import av

    with _stream(path) as stream:
        resampler = av.AudioResampler("fltp", rate=rate, frame_size=_BLOCK_SAMPLES)
        for packet in stream.container.demux(stream):
            for frame in packet.decode():
                frame.pts = None
                yield from (out.to_ndarray().mean(0) for out in resampler.resample(frame))
        yield from (out.to_ndarray().mean(0) for out in resampler.resample(None))


def samples(path: Path, rate: int, clips: Iterable[Clip]) -> Iterator[np.ndarray]:
    """Each clip's samples. Clips must come in order of their start. Time past the sound's end gives none."""
    source, held, first = blocks(path, rate), np.zeros(0, np.float32), 0
    for clip in clips:
        spans = [(max(start, 0) * rate // 1000, max(end, 0) * rate // 1000) for start, end in clip]
        parts, reach = [held], first + len(held)
        while reach < spans[-1][1] and (block := next(source, None)) is not None:
            if reach <= spans[0][0]:
                parts, first = [], reach
            parts.append(block)
            reach += len(block)
        skipped = min(spans[0][0], reach) - first
        held, first = (np.concatenate(parts) if len(parts) > 1 else parts[0])[skipped:], first + skipped
        yield np.concatenate([held[start - first : end - first] for start, end in spans])
