"""Loading a study into Neo4j."""

import logging
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd

from teamdb.errors import TeamdbError
from teamdb.etl.prepare import prepare
from teamdb.etl.preview import report
from teamdb.etl.remeasuring import with_one_voice_rate
from teamdb.store.database import Database
from teamdb.store.reading.catalog import Study, stored_studies
from teamdb.store.writing import recordings
from teamdb.store.writing.losses import losses
from teamdb.store.writing.recordings import RecordingGraph
from teamdb.system import collector
from teamdb.system.progress import Progress

log = logging.getLogger(__name__)

# Parallel transactions share the server's heap, so a recording with more edges than this is written alone.
_LARGE = 200_000
_LISTED = 25


@collector.paused()
def load(
    db: Database,
    path: str | Path,
    *,
    study: str | None = None,
    corpus: str | None = None,
    force: bool = False,
    **settings: Any,
) -> pd.DataFrame:
    """Load a study folder, one transcript or a public `corpus`, and return one row for each recording.

    Everything is checked before anything is written, and each recording goes in whole or not at all. A stored
    recording of the same name is replaced if it differs. `force` must be set where that would drop something that it
    holds, put another meeting in its place or undo an edit in Cypher. Further keywords are settings, as in study.toml.
    """
    known = stored_studies(db)
    prepared = prepare(Path(path), {"name": study, **settings}, known, corpus)
    before = next((stored for stored in known if stored.name == prepared.study.name), None)
    prepared = with_one_voice_rate(db, prepared, before)
    stored = {row["name"]: row for row in db.read("graph/recordings", study=prepared.study.name, recordings=None)}
    changed = [graph for graph in prepared.graphs if stored.get(graph.name, {}).get("digest") != graph.digest]
    kept = sorted(stored.keys() - {graph.name for graph in prepared.graphs})
    if before:
        _refuse_mixed(before, prepared.study, [stored[name] for name in kept])
    if not force:
        _refuse_losses(db, prepared.study.name, changed if before else [])
    checked = report(prepared)

    progress = Progress(f"Loading {prepared.study.name}", len(changed))
    large = any(len(graph.broadcast) + len(graph.identity) > _LARGE for graph in changed)
    db.write(lambda transaction: None)
    with ThreadPoolExecutor(1 if large else min(4, os.cpu_count() or 1)) as pool:
        for _ in pool.map(lambda graph: recordings.write(db, prepared.study, graph), changed):
            progress.advance()
    if force and changed:
        recordings.delete_detached(db, prepared.study.name, [graph.name for graph in changed])
    if before != prepared.study:
        recordings.write_study(db, prepared.study)
    if any(feature.group == "voice" for graph in prepared.graphs for feature in graph.features) or (changed and before):
        recordings.write_behaviors(db, prepared.study)
    if kept and Path(path).is_dir():
        log.info("%d stored recordings are not in this folder, and stay. teamdb remove deletes them.", len(kept))
    status = {graph.name: "replaced" if graph.name in stored else "added" for graph in changed}
    table = checked.recordings
    return table.assign(status=[status.get(name, "unchanged") for name in table["recording"]])


def _refuse_mixed(before: Study, after: Study, kept: list[dict[str, Any]]) -> None:
    """Recordings that stay must still mean what they meant."""
    if after.simulated and not before.simulated:
        raise TeamdbError(f"A study named {after.name} holds real data. Load the simulated one under another name.")
    if clash := [row for row in kept if row["window_s"] != after.window_s]:
        raise TeamdbError(
            f"The study {after.name} has recordings with {clash[0]['window_s']:g} s windows that are not among these "
            f"files, such as {clash[0]['name']}. Load them together, or choose another name with --study."
        )
    for row in kept:
        for rating in row["ratings"]:
            target, value = after.targets[rating["target"]], rating["value"]
            fits = value in target.classes if target.classes else not isinstance(value, str)
            if not fits or (target.scale and not target.scale[0] <= value <= target.scale[1]):
                raise TeamdbError(
                    f"The stored recording {row['name']} has the {target.name} rating {value}, which does not fit that "
                    "target as it is now declared. Load the recordings together, or choose another name with --study."
                )


def _refuse_losses(db: Database, study: str, replacing: list[RecordingGraph]) -> None:
    refusals = []
    for graph in replacing:
        if lost := losses(db, study, graph):
            refusals.append("\n  ".join([f"Replacing {graph.name} would lose:", *lost]))
    if refusals:
        more = [f"So would {len(refusals) - _LISTED} more recordings."] if len(refusals) > _LISTED else []
        advice = "Nothing was loaded. To keep both, give the new file another name. To replace it anyway, add --force."
        raise TeamdbError("\n".join([*refusals[:_LISTED], *more, advice]))
