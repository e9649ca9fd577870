"""What passes between a recording that is being followed and the model that watches it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

from teamdb.store.reading.catalog import Study
from teamdb.store.reading.timelines import Recording, Timeline


@dataclass(frozen=True)
class Update:
    """Window `t` has closed. `line` holds the windows from `first` up to it, as far as they are known.

    Late lines have changed the windows from `revised_from`. The last update is `final`, and holds the whole recording.
    One that is not `new` was already given before a restart.
    """

    line: Timeline
    first: int
    t: int
    revised_from: int | None = None
    final: bool = False
    new: bool = True


class Feed(Protocol):
    def updates(self, study: Study, segment_windows: int, accept: Callable[[Recording], None]) -> Iterator[Update]:
        """Each update holds all of its segment so far. `accept` may refuse the recording before anything is stored."""
