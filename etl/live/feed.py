"""Following a transcript: closing windows as time passes, and keeping the stored recording up to date."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from teamdb.errors import TeamdbError
from teamdb.etl import checks, readers
from teamdb.etl.live import lines
from teamdb.etl.live.arrivals import Arrivals, read_roster
from teamdb.etl.live.growing import GrowingRecording, Row
from teamdb.etl.live.transcript import GrowingTranscript
from teamdb.etl.reading import Reading
from teamdb.etl.source import table
from teamdb.store import recordings, timelines
from teamdb.store.catalog import Study
from teamdb.store.database import Database
from teamdb.store.timelines import Recording, unstored
from teamdb.updates import Update

log = logging.getLogger(__name__)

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
    return Follower(db, path, stream, name, Path(roster) if roster else None, replay, speed, idle_s)


@dataclass
class Follower:
    db: Database
    path: Path | None
    stream: BinaryIO | None
    name: str
    roster: Path | None
    replay: bool
    speed: float
    idle_s: float
    stop: threading.Event = field(default_factory=threading.Event)

    def updates(self, study: Study, segment_windows: int, accept: Callable[[Recording], None]) -> Iterator[Update]:
        arrivals = Arrivals(read_roster(self.roster, self.path, self.name), study.window_s)
        stored = next(iter(timelines.recordings(self.db, study.name, [self.name])), None)
        before = self._stored_rows(study) if stored else []
        writes = stored is None or self._may_replace(study, stored, before, Arrivals(arrivals.roster, study.window_s))
        # A stream does not say again what it said before a restart.
        before = before if self.stream else []
        transcript = None if self.replay else GrowingTranscript(*self._named())
        events = self._followed(transcript, arrivals) if transcript else self._replayed(arrivals)
        given = stored.windows if stored and stored.live and not self.replay else 0
        growing, heard, window_ms = None, list(before), round(study.window_s * 1000)
        known = set(map(_identity, before))
        for row, now_ms in events:
            if row and _identity(row) not in known:
                heard.append(row)
            if growing is None:
                if not any(one["member"] for one in heard):
                    continue
                growing, taken = GrowingRecording(self.db if writes else None, study, self.name, arrivals.roster), 0
            for one in heard[taken:]:
                if one["member"]:
                    growing.hear(one)
            taken = len(heard)
            for t in range(growing.closed, min(int(now_ms // window_ms), checks.MAX_WINDOWS)):
                first, revised = t - t % segment_windows, growing.changed_from
                # Before a restart's last window, only each segment's end is needed again, and nothing is stored.
                if t + 1 < given and (t + 1) % segment_windows:
                    growing.closed = t + 1
                    continue
                graph = growing.tail(t + 1, first)
                line = unstored(graph, first, stored)
                accept(line.recording)
                if t + 1 >= given:
                    growing.store(graph)
                growing.closed = t + 1
                yield Update(line, first, t, revised if revised < t else None, new=t >= given)
        if growing is None:
            raise TeamdbError(f"{self._named()[0]} held no utterance with a speaker, so nothing was stored.")
        if transcript:
            again = Arrivals(read_roster(self.roster, self.path, self.name), study.window_s)
            heard = before + [row for row in again(transcript.whole(), quiet=True) if _identity(row) not in known]
        graph = GrowingRecording(None, study, self.name, arrivals.roster).whole(heard)
        line = unstored(graph, 0, stored)
        accept(line.recording)
        if writes:
            recordings.write(self.db, study, graph)
        yield Update(line, 0, line.recording.windows - 1, final=True)

    def _named(self) -> tuple[str, str | None]:
        return (self.path.name, self.path.suffix) if self.path else ("standard input", None)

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
        for row in sorted(arrivals(self._finished_rows()), key=lambda row: row["end_ms"]):
            while now_ms < row["end_ms"]:
                now_ms = min(now_ms + 250, row["end_ms"]) if self.speed else row["end_ms"]
                if self.stop.wait(max(0, began + now_ms / 1000 / self.speed - time.monotonic()) if self.speed else 0):
                    return
                yield None, now_ms - 1
            yield row, now_ms - 1

    def _finished_rows(self) -> list[Row]:
        assert self.path
        reading = Reading(self.path.parent)
        rows = readers.read_transcript(self.path, reading)
        reading.finish()
        return rows.to_dict("records")

    def _stored_rows(self, study: Study) -> list[Row]:
        said = self.db.read("graph/utterances", study=study.name, recording=self.name)
        rows = [
            {"member": u["member"], "text": u["text"] or "", "addressee": u["addressee"] or ""}
            | {f"{side}_ms": float(round(u[f"{side}_s"] * 1000)) for side in ("start", "end")}
            for u in said
        ]
        return table(rows, self._named()[0]).to_dict("records")

    def _may_replace(self, study: Study, stored: Recording, before: list[Row], arrivals: Arrivals) -> bool:
        """Whether the stored recording of this name is carried on. One that is finished is replayed without writing."""
        in_file = self._finished_rows() if self.replay else []
        if self.path and not self.replay:
            in_file = GrowingTranscript(*self._named()).add(self.path.read_bytes(), last=True)
        held_now, offered = (set(map(_identity, rows)) for rows in (before, arrivals(in_file, quiet=True)))
        same = not self.path or held_now <= offered
        if self.replay and not stored.live and held_now == {one for one in offered if one[0]}:
            log.info("%s is already stored, so it is played and not written again.", self.name)
            return False
        (held,) = self.db.read("load/additions", study=study.name, recording=self.name)
        only_talk = all(feature.group in ("timing", "words", "role") for feature in stored.features)
        keeps_roles = arrivals.roster is not None or not held["has_roles"]
        if (
            same
            and (self.path or stored.live)
            and only_talk
            and keeps_roles
            and not (held["rated"] or held["additions"])
        ):
            return True
        raise TeamdbError(
            f"The study {study.name} has a recording named {self.name} that holds more than this input does. "
            "Nothing was changed. Give this one another name with --recording."
        )


def _identity(row: dict[str, Any]) -> tuple[Any, ...]:
    return row["member"].casefold(), row["start_ms"], row["end_ms"]
