"""Following a transcript whose recording is stored already."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from teamdb.errors import TeamdbError
from teamdb.etl.intake.source import Row, table
from teamdb.store.database import Database
from teamdb.store.graph import RecordingGraph
from teamdb.store.reading.timelines import Recording
from teamdb.store.writing.losses import losses

log = logging.getLogger(__name__)


def identity(row: Row) -> tuple[str, float, float]:
    return row["member"].casefold(), row["start_ms"], row["end_ms"]


@dataclass
class Past:
    """What came before a restart: the utterances that the input does not repeat, and how many windows had closed."""

    utterances: list[Row] = field(default_factory=list)
    windows: int = 0

    def holds(self, row: Row) -> bool:
        return identity(row) in self._identities

    @cached_property
    def _identities(self) -> set[tuple[str, float, float]]:
        return set(map(identity, self.utterances))


def stored_rows(db: Database, study: str, recording: str) -> list[Row]:
    """The stored utterances as a reader would give them."""
    rows = [
        {
            "member": utterance["member"],
            "text": utterance["text"] or "",
            "addressee": utterance["addressee"] or "",
            "start_ms": float(round(utterance["start_s"] * 1000)),
            "end_ms": float(round(utterance["end_s"] * 1000)),
            # The lines that follow these say what their format can show.
            "shows_overlaps": True,
        }
        for utterance in db.read("graph/utterances", study=study, recording=recording)
    ]
    return table(rows, recording).to_dict("records")


def may_write(
    db: Database,
    study: str,
    stored: Recording,
    in_file: list[Row] | None,
    build: Callable[[list[Row]], RecordingGraph],
    *,
    replay: bool,
) -> bool:
    """Whether the stored recording is carried on. A finished one is replayed without writing, and one that holds
    anything that the input does not is refused. A stream, for which `in_file` is None, carries on only a live one.
    `build` gives the recording that some rows would become."""
    rows = stored_rows(db, study, stored.name)
    held = set(map(identity, rows))
    offered = {identity(row) for row in in_file or () if row["member"]}
    if replay and not stored.live and held == offered:
        log.info("%s is already stored, so it is played and not written again.", stored.name)
        return False
    continues = stored.live if in_file is None else held <= offered
    lost = []
    if continues and rows:
        lost = losses(db, study, build(rows if in_file is None else in_file))
    if lost or not continues:
        listed = "".join(f"\n  {loss}" for loss in lost)
        raise TeamdbError(
            f"The study {study} has a recording named {stored.name} that holds more than this input does.{listed}\n"
            "Nothing was changed. Give this one another name with --recording."
        )
    return True
