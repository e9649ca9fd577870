"""Following a transcript: closing windows as time passes, and keeping the stored recording up to date."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import BinaryIO

from teamdb.errors import TeamdbError
from teamdb.etl import readers
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.settings import Settings
from teamdb.etl.live import lines, resuming
from teamdb.etl.live.arrivals import Arrivals
from teamdb.etl.live.growing import GrowingRecording, Row
from teamdb.etl.live.resuming import identity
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

# An utterance that arrives, if any, and the time that the recording has then reached.
_Event = tuple[Row | None, float]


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
    """A growing transcript file or stream ("-" is standard input), for `teamdb.explain.watch`.

    It ends with the stream, after `idle_s` seconds with nothing new, or once its `stop` event is set. With `replay` a
    finished file is played at `speed` times real time (0: without waiting), each line arriving as its utterance ends.
    """
    stream = sys.stdin.buffer if source == "-" else None if isinstance(source, str | Path) else source
    path = Path(source) if stream is None else None  # type: ignore[arg-type]
    if path and not path.is_file():
        raise TeamdbError(f"There is no file {path}.")
    if replay and not path:
        raise TeamdbError("--replay plays a file, and not standard input.")
    name = recording or (path.stem if path else time.strftime("live-%Y%m%d-%H%M%S"))
    return Follower(db, path, stream, name, Path(roster) if roster else None, settings_of(path), replay, speed, idle_s)


@dataclass
class Follower:
    db: Database
    path: Path | None
    stream: BinaryIO | None
    name: str
    roster: Path | None
    settings: Settings
    replay: bool
    speed: float
    idle_s: float
    stop: threading.Event = field(default_factory=threading.Event)

    def updates(self, study: Study, segment_windows: int, accept: Callable[[Recording], None]) -> Iterator[Update]:
        roster = read_roster(self.roster, self.path, self.name, self.settings)
        afresh = partial(Arrivals, roster, study.window_s, self.settings)
        stored = next(iter(timelines.recordings(self.db, study.name, [self.name])), None)
        writes = stored is None or self._may_write(study, stored, afresh())
        # A stream does not say again what it said before a restart.
        before = resuming.stored_rows(self.db, study.name, self.name) if stored and self.stream else []
        known, given = set(map(identity, before)), stored.windows if stored and stored.live and not self.replay else 0
        arrivals, transcript = afresh(), None if self.replay else self._transcript()
        growing = GrowingRecording(self.db if writes else None, study, self.name, stored.digest if stored else None)
        for row in before:
            growing.hear(row)

        for arrived, now_ms in self._followed(transcript, arrivals) if transcript else self._replayed(arrivals):
            growing.roster = arrivals.roster
            if arrived and identity(arrived) not in known:
                growing.hear(arrived)
            for t in growing.closing(now_ms):
                first, revised = t - t % segment_windows, growing.changed_from
                # Up to a restart's last window, only each segment's end is needed again, and nothing is stored.
                if t + 1 >= given or (t + 1) % segment_windows == 0:
                    graph = growing.tail(t + 1, first)
                    accept((line := unstored(graph, first, stored)).recording)
                    if t + 1 >= given:
                        growing.store(graph)
                    yield Update(line, first, t, revised if revised < t else None, new=t >= given)

        rows = afresh()(transcript.whole(), quiet=True) if transcript else None
        graph = growing.whole(None if rows is None else before + [row for row in rows if identity(row) not in known])
        accept((line := unstored(graph, 0, stored)).recording)
        growing.replace(graph)
        yield Update(line, 0, line.recording.windows - 1, final=True)

    def _may_write(self, study: Study, stored: Recording, arrivals: Arrivals) -> bool:
        in_file = self._in_file(arrivals)
        trial = GrowingRecording(None, study, self.name, None)
        trial.roster = arrivals.roster
        return resuming.may_write(self.db, study.name, stored, in_file, trial.whole, replay=self.replay)

    def _in_file(self, arrivals: Arrivals) -> list[Row] | None:
        if self.path and not self.replay:
            return arrivals(self._transcript().add(self.path.read_bytes(), last=True), quiet=True)
        return arrivals(self._finished_rows(quiet=True), quiet=True) if self.path else None

    def _transcript(self) -> GrowingTranscript:
        name, suffix = (self.path.name, self.path.suffix) if self.path else ("standard input", None)
        return GrowingTranscript(name, suffix, self.settings)

    def _followed(self, transcript: GrowingTranscript, arrivals: Arrivals) -> Iterator[_Event]:
        """A line shows that time has reached its start. In a silence, time runs on by the clock."""
        reached_ms, since = 0.0, time.monotonic()
        for block in lines.from_file(self.path) if self.path else lines.from_stream(self.stream):  # type: ignore[arg-type]
            for row in arrivals(transcript.add(block)):
                reached_ms = max(reached_ms, row["end_ms"])
                yield row, row["start_ms"]
            since = time.monotonic() if block else since
            # What has been written is read to its end before stopping, so that the stored recording has it all.
            if not block and (self.stop.is_set() or time.monotonic() - since > self.idle_s):
                break
            if not block:
                yield None, reached_ms + 1000 * (time.monotonic() - since) - _GRACE_MS
        for row in arrivals(transcript.add(b"", last=not self.stop.is_set())):
            reached_ms = max(reached_ms, row["end_ms"])
            yield row, row["start_ms"]

    def _replayed(self, arrivals: Arrivals) -> Iterator[_Event]:
        began, now_ms = time.monotonic(), 0.0
        for row in sorted(arrivals(self._finished_rows(quiet=False)), key=lambda row: row["end_ms"]):
            while now_ms < row["end_ms"]:
                now_ms = min(now_ms + 250, row["end_ms"]) if self.speed else row["end_ms"]
                if self.stop.wait(max(0, began + now_ms / 1000 / self.speed - time.monotonic()) if self.speed else 0):
                    return
                yield None, now_ms - 1
            yield row, now_ms - 1

    def _finished_rows(self, *, quiet: bool) -> list[Row]:
        assert self.path
        reading = Reading(self.path.parent, self.settings)
        rows = readers.read_transcript(self.path, reading)
        reading.finish()
        if not quiet:
            private.warn(reading)
        return rows.to_dict("records")
