"""Reading one version of a study with many queries.

Neo4j shows each query whatever has been committed by then, even within one transaction. So a reading is checked
afterwards, and done again if the study has changed under it.
"""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from teamdb.errors import TeamdbError
from teamdb.store.reading.catalog import Study, find_study

if TYPE_CHECKING:
    from teamdb.store.database import Database, Row

log = logging.getLogger(__name__)

Result = TypeVar("Result")

ATTEMPTS = 4
PAUSE_S = 1.0


@dataclass(frozen=True)
class _Version:
    study: Study
    recordings: list[Row]
    models: list[Row]

    def without_growth(self, subject: str | None) -> _Version:
        """A recording that `watch` follows changes with every window, so that counts only if it is the subject."""
        recordings = [
            {**row, "digest": None} if row["live"] and row["name"] != subject else row for row in self.recordings
        ]
        return replace(self, recordings=recordings)


def read_steadily(db: Database, study: str, read: Callable[[Study], Result], *, recording: str | None = None) -> Result:
    """What `read` returns from a run during which the study's settings, recordings and models stayed the same.

    Args:
        study: The study's name.
        read: Takes the study as it now is. It may run several times, so it must do all its reading itself, and leave
            it to the caller to write the result.
        recording: The recording that the reading is about, if any. Only this one may not grow under `watch`.
    """
    for attempt in range(ATTEMPTS):
        if attempt:
            log.info("%s changed while it was being read, so it is read again.", study)
            time.sleep(PAUSE_S * attempt)
        before = _version(db, study)
        try:
            result = read(before.study)
        except Exception:
            # Parts of two versions need not fit together, and can fail in any way.
            if _version(db, study) == before:
                raise
        else:
            if _version(db, study).without_growth(recording) == before.without_growth(recording):
                return result
    raise TeamdbError(
        f"The study {study} kept changing while it was being read, so nothing was written. "
        "Run the command again once the load, training or watch has ended."
    )


def _version(db: Database, name: str) -> _Version:
    rows = db.read("graph/versions", study=name)
    study = find_study(db, name)
    if not rows:
        return _Version(study, recordings=[], models=[])
    return _Version(study, rows[0]["recordings"], rows[0]["models"])
