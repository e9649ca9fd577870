"""Following a transcript: closing windows as time passes, and keeping the stored recording up to date."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple

import pandas as pd

from teamdb.errors import TeamdbError
from teamdb.etl import readers
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.settings import Settings
from teamdb.etl.intake.source import Row
from teamdb.etl.live import lines, resuming
from teamdb.etl.live.arrivals import Arrivals
from teamdb.etl.live.growing import GrowingRecording
from teamdb.etl.live.surroundings import read_roster, settings_of
from teamdb.etl.live.transcript import GrowingTranscript
from teamdb.etl.readers import private
from teamdb.store.database import Database
from teamdb.store.reading import timelines
from teamdb.store.reading.catalog import Study
from teamdb.store.reading.timelines import Recording, unstored
from teamdb.updates import Update

# In a silence, a window closes this long after its end, which gives its last lines time to arrive.
_GRACE_MS = 5_000
# How far a replay at a given speed moves on at a time.
_REPLAY_STEP_MS = 250


def follow(
    db: Database,
    source: str | Path | BinaryIO,
    *,
    recording: str | None = None,
    roster: str | Path | None = None,
    replay: bool = False,
    speed: float = 0,
    idle_s: float = 600,
) -> "Follower":
    """Follow a transcript while it grows, for `teamdb.explain.watch`.

    Args:
        db: The database in which the recording is kept up to date.
        source: A file, a binary stream, or "-" for standard input.
        recording: The recording's name. Default: the file's, or for a stream the date and time.
        roster: A members sheet. Default: the one in the file's study folder, if there is one.
        replay: Play a finished file, with each line arriving as its utterance ends.
        speed: How many times faster than real time a replay runs. With 0 it does not wait at all.
        idle_s: End after this many seconds with nothing new.

    Returns:
        The feed that `watch` takes. It also ends with its stream, or once its `stop` event is set.
    """
    if source == "-":
        source = sys.stdin.buffer
    if isinstance(source, str | Path):
        source = Path(source)
        if not source.is_file():
            raise TeamdbError(f"There is no file {source}.")
        name = recording or source.stem
        settings = settings_of(source)
    elif replay:
        raise TeamdbError("--replay plays a file, and not standard input.")
    else:
        name = recording or time.strftime("live-%Y%m%d-%H%M%S")
        settings = Settings()
    return Follower(db, source, name, Path(roster) if roster else None, settings, replay, speed, idle_s)


class _Moment(NamedTuple):
    """The time that the recording has reached, and the utterance that arrives then, if any."""

    now_ms: float
    utterance: Row | None = None


@dataclass
class Follower:
    """A `Feed` of one file or stream. `follow` describes its fields."""

    db: Database
    source: Path | BinaryIO
    name: str
    roster: Path | None
    settings: Settings
    replay: bool
    speed: float
    idle_s: float
    stop: threading.Event = field(default_factory=threading.Event)

    @property
    def path(self) -> Path | None:
        return self.source if isinstance(self.source, Path) else None

    def updates(self, study: Study, segment_windows: int, accept: Callable[[Recording], None]) -> Iterator[Update]:
        """An update as each window closes, and a final one. `accept` may refuse a recording before it is stored."""
        roster = read_roster(self.roster, self.path, self.name, self.settings)
        stored = next(iter(timelines.recordings(self.db, study.name, [self.name])), None)
        writes = stored is None or self._may_write(study, stored, roster)
        growing = GrowingRecording(self.db if writes else None, study, self.name, stored.digest if stored else None)
        past = self._past(study, stored)
        for row in past.utterances:
            growing.hear(row)

        arrivals = Arrivals(roster, study.window_s, self.settings)
        transcript = None if self.replay else self._transcript()
        moments = self._followed(transcript, arrivals) if transcript else self._replayed(arrivals)
        for now_ms, utterance in moments:
            growing.roster = arrivals.roster
            if utterance and not past.holds(utterance):
                growing.hear(utterance)
            for t in growing.closing(now_ms):
                # Before a restart's last window, only each segment's end is needed again, and nothing is stored.
                stores = t + 1 >= past.windows
                if not stores and (t + 1) % segment_windows:
                    continue
                first = t - t % segment_windows
                graph = growing.tail(t + 1, first)
                revised_from = growing.changed_from if growing.changed_from < t else None
                line = unstored(graph, first, stored)
                accept(line.recording)
                if stores:
                    growing.store(graph)
                yield Update(line, first, t, revised_from, new=t >= past.windows)

        rows = None
        if transcript:
            # With all of it in view, a transcript may read otherwise than it did piece by piece.
            reread = Arrivals(roster, study.window_s, self.settings)(transcript.whole(), quiet=True)
            rows = past.utterances + [row for row in reread if not past.holds(row)]
        graph = growing.whole(rows)
        line = unstored(graph, 0, stored)
        accept(line.recording)
        growing.replace(graph)
        yield Update(line, 0, line.recording.windows - 1, final=True)

    def _past(self, study: Study, stored: Recording | None) -> resuming.Past:
        if stored is None or self.replay:
            return resuming.Past()
        # A file says again what it said before a restart, and a stream does not.
        utterances = [] if self.path else resuming.stored_rows(self.db, study.name, self.name)
        return resuming.Past(utterances, stored.windows if stored.live else 0)

    def _may_write(self, study: Study, stored: Recording, roster: pd.DataFrame | None) -> bool:
        arrivals = Arrivals(roster, study.window_s, self.settings)
        in_file = arrivals(self._rows_so_far(self.path), quiet=True) if self.path else None
        trial = GrowingRecording(None, study, self.name, None)
        trial.roster = arrivals.roster
        return resuming.may_write(self.db, study.name, stored, in_file, trial.whole, replay=self.replay)

    def _rows_so_far(self, path: Path) -> list[Row]:
        if self.replay:
            return self._finished_rows(path, quiet=True)
        return self._transcript().add(path.read_bytes(), last=True)

    def _finished_rows(self, path: Path, *, quiet: bool) -> list[Row]:
        reading = Reading(path.parent, self.settings)
        table = readers.read_transcript(path, reading)
        reading.finish()
        if not quiet:
            private.warn(reading)
        return table.to_dict("records")

    def _transcript(self) -> GrowingTranscript:
        if self.path:
            return GrowingTranscript(self.path.name, self.path.suffix, self.settings)
        return GrowingTranscript("standard input", None, self.settings)

    def _followed(self, transcript: GrowingTranscript, arrivals: Arrivals) -> Iterator[_Moment]:
        """A line shows that time has reached its start. In a silence, time runs on by the clock."""
        blocks = lines.from_file(self.source) if isinstance(self.source, Path) else lines.from_stream(self.source)
        latest_end_ms = 0.0
        quiet_since = time.monotonic()
        for block in blocks:
            for row in arrivals(transcript.add(block)):
                latest_end_ms = max(latest_end_ms, row["end_ms"])
                yield _Moment(row["start_ms"], row)
            # What has been written is read to its end before stopping, so that the stored recording has it all.
            if block:
                quiet_since = time.monotonic()
                continue
            quiet_s = time.monotonic() - quiet_since
            if self.stop.is_set() or quiet_s > self.idle_s:
                break
            yield _Moment(latest_end_ms + 1000 * quiet_s - _GRACE_MS)
        for row in arrivals(transcript.add(b"", last=not self.stop.is_set())):
            yield _Moment(row["start_ms"], row)

    def _replayed(self, arrivals: Arrivals) -> Iterator[_Moment]:
        """Time stays a millisecond behind, so that an utterance that ends on a window's edge is in before it closes."""
        assert self.path
        began = time.monotonic()
        now_ms = 0.0
        rows = arrivals(self._finished_rows(self.path, quiet=False))
        for row in sorted(rows, key=lambda row: row["end_ms"]):
            while now_ms < row["end_ms"]:
                if self.speed:
                    now_ms = min(now_ms + _REPLAY_STEP_MS, row["end_ms"])
                    wait_s = max(0, began + now_ms / 1000 / self.speed - time.monotonic())
                else:
                    now_ms = row["end_ms"]
                    wait_s = 0
                if self.stop.wait(wait_s):
                    return
                yield _Moment(now_ms - 1)
            yield _Moment(now_ms - 1, row)
