"""Where each decoded frame of sound lies in its recording, going by the file's timestamps."""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any, NamedTuple

from teamdb.errors import InputError, Problem

# Containers round their timestamps, and browsers stamp sound as it arrives. Less than this is no gap.
_JITTER_S = 0.05
# A longer step back is a clock that starts again, as in files that were joined, and no sound is dropped for it.
_RESTART_S = 1.0
# A file that starts later than this counts from some other moment, such as the start of a broadcast.
_LATEST_START_S = 3600
_LONGEST_GAP_S = 6 * 3600


class Placed(NamedTuple):
    """Frames of one `run` follow one another without a gap, and have the same rate and channels."""

    frame: Any
    start_s: float
    end_s: float
    run: int


def placed_frames(stream: Any, file: str) -> Iterator[Placed]:
    """The frames of a PyAV audio stream, in order and without overlap."""
    origin_s = _origin_s(stream)
    end_s = 0.0
    run = 0
    last_form = None
    frames: Iterator[Any] = chain(_frames(stream), [None])
    for frame, following in pairwise(frames):
        # How long after the end of the sound so far this frame says that it starts.
        lead_s = 0.0 if frame.time is None else frame.time - origin_s - end_s
        if abs(lead_s) <= _JITTER_S or _is_stray(lead_s, following, origin_s + end_s):
            lead_s = 0.0
        elif lead_s < -_RESTART_S and end_s:
            origin_s += lead_s
            lead_s = 0.0
        elif lead_s < 0:
            continue
        if lead_s > _LONGEST_GAP_S:
            cause = (
                f"its timestamps jump by {lead_s / 3600:,.0f} hours after {end_s:.0f} s, so it seems damaged. "
                "Export the sound again, as WAV."
            )
            raise InputError([Problem(file, None, cause)])
        form = (frame.rate, frame.format.name, frame.layout.name)
        if lead_s or form != last_form:
            run += 1
        last_form = form
        start_s = end_s + lead_s
        end_s = start_s + frame.samples / frame.rate
        yield Placed(frame, start_s, end_s, run)


def _is_stray(lead_s: float, following: Any, expected_s: float) -> bool:
    """Whether one timestamp alone is far off, and the next frame carries on from where the sound was."""
    if following is None or following.time is None:
        return False
    return abs(lead_s) > _RESTART_S and abs(following.time - expected_s) < abs(lead_s) / 2


def _origin_s(stream: Any) -> float:
    """The timestamp of the recording's time 0."""
    container = stream.container
    start_s = max((container.start_time or 0) / 1e6, 0)
    # An MP3's timestamps count the encoder's delay, which the decoder drops. A video starts with its first track.
    if container.format.name == "mp3" or container.streams.video or start_s > _LATEST_START_S:
        return start_s
    return 0.0


def _frames(stream: Any) -> Iterator[Any]:
    """A damaged packet leaves a gap, as a dropout does. Only a stream with nothing else is an error."""
    import av

    damage = None
    has_sound = False
    for packet in stream.container.demux(stream):
        try:
            frames = packet.decode()
        except av.InvalidDataError as error:
            damage = error
        else:
            has_sound |= bool(frames)
            yield from frames
    if damage and not has_sound:
        raise damage
