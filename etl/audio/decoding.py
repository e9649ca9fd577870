"""Reading stretches of an audio or video file in one pass, holding no more than the stretch at hand."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import numpy as np

from teamdb.errors import InputError, Problem
from teamdb.etl.audio.timestamps import Placed, placed_frames

SUFFIXES = (".wav", ".flac", ".mp3", ".mp4", ".m4a", ".ogg", ".opus", ".aac", ".mov", ".mkv", ".webm")

# Spans in milliseconds, in order, whose samples are joined end to end.
Clip = tuple[tuple[int, int], ...]

_BLOCK_SAMPLES = 65_536
# A header's length counts the codec's padding or not. Within this much of the sound's, it is right.
_PADDING_S = 0.15


def is_sound(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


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
    status = path.stat() if path.exists() else None
    version = (status.st_size, status.st_mtime_ns, status.st_ctime_ns) if status else None
    return _described(path.absolute(), version)


@lru_cache(maxsize=64)
def _described(path: Path, _version: object) -> tuple[int, int]:
    """A header may lack the length or guess it, so compressed sound is decoded. Plain samples fill a known size."""
    with _stream(path) as stream:
        stated_s = stream.duration * stream.time_base if stream.duration else (stream.container.duration or 0) / 1e6
        codec = stream.codec_context
        is_plain = stream.container.format.name in ("wav", "w64") and codec.name.startswith("pcm_")
        if is_plain and 0 < stated_s * codec.bit_rate / 8 <= path.stat().st_size:
            return round(stated_s * 1000), codec.sample_rate
        heard_s = max((placed.end_s for placed in placed_frames(stream, path.name)), default=0)
        length_s = stated_s if abs(stated_s - heard_s) <= _PADDING_S else heard_s
        return round(length_s * 1000), codec.sample_rate


def blocks(path: Path, rate: int) -> Iterator[np.ndarray]:
    """The whole sound as float32 blocks, with silence where the file has none. Channels are averaged."""
    import av

    with _stream(path) as stream:
        position = 0
        for _, grouped in groupby(placed_frames(stream, path.name), key=lambda placed: placed.run):
            resampler = av.AudioResampler("fltp", rate=rate, frame_size=_BLOCK_SAMPLES)
            for block in _run_blocks(grouped, resampler, position, rate):
                position += len(block)
                yield block


def _run_blocks(run: Iterator[Placed], resampler: Any, position: int, rate: int) -> Iterator[np.ndarray]:
    """Silence from the sample `position` up to an unbroken run of frames, and then the run."""
    first = next(run)
    start = round(first.start_s * rate)
    for silence_start in range(position, start, _BLOCK_SAMPLES):
        yield np.zeros(min(_BLOCK_SAMPLES, start - silence_start), np.float32)
    for placed in chain([first], run):
        placed.frame.pts = None
        yield from (out.to_ndarray().mean(0) for out in resampler.resample(placed.frame))
    yield from (out.to_ndarray().mean(0) for out in resampler.resample(None))


def samples(path: Path, rate: int, clips: Iterable[Clip]) -> Iterator[np.ndarray]:
    """Each clip's samples. Clips must come in order of their start. Time past the sound's end gives none."""
    sound = _Sound(blocks(path, rate))
    for clip in clips:
        spans = [(max(start, 0) * rate // 1000, max(end, 0) * rate // 1000) for start, end in clip]
        sound.move_to(spans[0][0], spans[-1][1])
        yield np.concatenate([sound.between(start, end) for start, end in spans])


class _Sound:
    """The part of a sound that is in memory. Positions count samples from the sound's start, and only move on."""

    def __init__(self, source: Iterator[np.ndarray]) -> None:
        self._source = source
        self._held = np.zeros(0, np.float32)
        self._held_from = 0

    def move_to(self, start: int, end: int) -> None:
        """Decode up to `end`, and let go of all before `start`."""
        parts = [self._held]
        decoded_to = self._held_from + len(self._held)
        while decoded_to < end:
            block = next(self._source, None)
            if block is None:
                break
            if decoded_to <= start:
                parts = []
                self._held_from = decoded_to
            parts.append(block)
            decoded_to += len(block)
        joined = np.concatenate(parts) if len(parts) > 1 else parts[0]
        passed = min(start, decoded_to) - self._held_from
        self._held = joined[passed:]
        self._held_from += passed

    def between(self, start: int, end: int) -> np.ndarray:
        return self._held[start - self._held_from : end - self._held_from]
