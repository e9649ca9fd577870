import io
import tracemalloc
from fractions import Fraction

import av
import numpy as np
import pytest

from teamdb.errors import InputError
from teamdb.etl.audio.decoding import blocks, describe, samples

RATE, FRAME = 48_000, 960
CODECS = {"webm": "libopus", "ogg": "libopus", "mkv": "flac", "mp4": "aac", "aac": "aac", "flac": "flac", "mp3": "mp3"}
FORMATS = {"mkv": "matroska", "aac": "adts"}


class Pipe(io.RawIOBase):
    """As a browser or a pipe takes a file: the writer cannot go back to fill in the length."""

    def __init__(self):
        self.content = bytearray()

    def writable(self):
        return True

    def write(self, block):
        self.content += block
        return len(block)


def recorded(path, stretches, beep_s, *, streamed=False):
    """A file that has sound for each of the `stretches` of seconds. It is silent until a tone begins at `beep_s`."""
    suffix, pipe = path.suffix[1:], Pipe()
    with av.open(pipe if streamed else str(path), "w", FORMATS.get(suffix, suffix)) as container:
        stream = container.add_stream(CODECS.get(suffix, "pcm_s16le"), rate=RATE, layout="mono")
        for first in (n for start, end in stretches for n in range(round(start * RATE), round(end * RATE), FRAME)):
            t = np.arange(first, first + FRAME) / RATE
            tone = (12_000 * np.sin(2 * np.pi * 440 * t) * (t >= beep_s)).astype("<i2")
            frame = av.AudioFrame.from_ndarray(tone[None], "s16", "mono")
            frame.rate, frame.pts, frame.time_base = RATE, first, Fraction(1, RATE)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    if streamed:
        path.write_bytes(pipe.content)
    return path


def restamped(source, path, shift_s):
    """A copy in which each packet comes `shift_s` of its time later, which an encoder would smooth over."""
    with av.open(str(source)) as old, av.open(str(path), "w") as new:
        stream = new.add_stream_from_template(old.streams.audio[0])
        for packet in (packet for packet in old.demux() if packet.pts is not None):
            packet.pts = packet.dts = packet.pts + int(shift_s(packet.pts * packet.time_base) / packet.time_base)
            packet.stream = stream
            new.mux(packet)
    return path


def onset_s(path):
    return np.argmax(np.abs(np.concatenate(list(blocks(path, 16_000)))) > 0.1) / 16_000


@pytest.mark.parametrize("suffix", ["webm", "flac", "aac", "mp3", "ogg", "wav"])
def test_a_streamed_file_has_the_length_of_its_sound(tmp_path, suffix):
    path = recorded(tmp_path / f"a.{suffix}", [(0, 8)], beep_s=5, streamed=True)
    assert describe(path)[0] == pytest.approx(8000, abs=60)


@pytest.mark.parametrize("suffix", ["webm", "ogg", "mkv", "mp4", "flac", "mp3", "wav"])
def test_a_codecs_delay_shifts_nothing(tmp_path, suffix):
    assert onset_s(recorded(tmp_path / f"a.{suffix}", [(0, 2)], beep_s=1)) == pytest.approx(1, abs=0.003)


@pytest.mark.parametrize("suffix", ["webm", "mkv", "mp4"])
@pytest.mark.parametrize("from_s", [-1, 1], ids=["late start", "dropout"])
def test_later_sound_keeps_its_place(tmp_path, suffix, from_s):
    whole = recorded(tmp_path / f"whole.{suffix}", [(0, 3)], beep_s=2)
    path = restamped(whole, tmp_path / f"a.{suffix}", lambda time_s: 4 * (time_s >= from_s))
    assert onset_s(path) == pytest.approx(6, abs=0.03)
    assert describe(path)[0] == pytest.approx(7000, abs=60)


def test_a_cut_off_wav_ends_where_its_samples_do(tmp_path):
    path = recorded(tmp_path / "a.wav", [(0, 4)], beep_s=0)
    path.write_bytes(path.read_bytes()[: -2 * RATE])
    assert describe(path)[0] == 3000


def test_files_that_were_joined_lose_no_sound(tmp_path):
    parts = (recorded(tmp_path / f"{beep_s}.ogg", [(0, 3)], beep_s).read_bytes() for beep_s in (9, 1))
    (path := tmp_path / "a.ogg").write_bytes(b"".join(parts))
    assert (onset_s(path), describe(path)[0] / 1000) == pytest.approx((4, 6), abs=0.06)


def test_a_long_gap_takes_no_memory_and_a_wild_one_is_refused(tmp_path):
    whole = recorded(tmp_path / "whole.webm", [(0, 3)], beep_s=2)
    paused = restamped(whole, tmp_path / "paused.webm", lambda time_s: 18_000 * (time_s >= 1))
    tracemalloc.start()
    (clip,) = samples(paused, 16_000, [((18_002_100, 18_002_900),)])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (clip.std() > 0.2, peak < 10**7) == (True, True)
    with pytest.raises(InputError, match="jump by 1,000 hours after 1 s"):
        describe(restamped(whole, tmp_path / "wild.webm", lambda time_s: 3_600_000 * (time_s >= 1)))
    assert onset_s(restamped(whole, tmp_path / "epoch.webm", lambda _: 1_700_000_000)) == pytest.approx(2, abs=0.03)
