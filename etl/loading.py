"""Loading a study into Neo4j."""

import logging
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd

from teamdb.errors import TeamdbError
from teamdb.etl.intake.settings import Clock, options_among
from teamdb.etl.prepare import prepare
from teamdb.etl.preview import report
from teamdb.etl.remeasuring import with_one_voice_rate
from teamdb.store.database import Database
from teamdb.store.graph import RecordingGraph
from teamdb.store.reading.catalog import Study, stored_studies
from teamdb.store.writing import recordings
from teamdb.store.writing.losses import losses
from teamdb.system import collector
from teamdb.system.progress import Progress
from teamdb.targets import Outcome, Target

log = logging.getLogger(__name__)

# Parallel transactions share the server's heap, so a recording with more edges than this is written alone.
_LARGE_EDGES = 200_000
_MOST_WRITERS = 4
_LISTED = 25


@collector.paused()
def load(
    db: Database,
    path: str | Path,
    *,
    study: str | None = None,
    corpus: str | None = None,
    force: bool = False,
    name: str | None = None,
    window_s: float | None = None,
    segment_windows: int | None = None,
    targets: dict[str, dict[str, Any]] | None = None,
    columns: dict[str, str] | None = None,
    speakers: Sequence[str] | None = None,
    missing: Sequence[str | float] | None = None,
    encoding: str | None = None,
    clock: Clock | None = None,
    private_messages: bool | None = None,
    voice: bool | None = None,
    egemaps: bool | None = None,
    emobase: bool | None = None,
    text: bool | str | None = None,
    simulated: bool | None = None,
) -> pd.DataFrame:
    """Load a study into the database.

    Everything is checked before anything is written, and each recording goes in whole or not at all. A stored
    recording of the same name is replaced if it differs. The keywords from `name` on are study.toml's settings, and
    overrule that file.

    Args:
        db: The database to load into.
        path: A study folder, one transcript, or the folder of a `corpus`.
        study: The study's name. Default: study.toml's, or else that of `path`.
        corpus: Read `path` as a public corpus: "ami", "gap" or "mm-or".
        force: Replace a recording even if that drops something that it holds, puts another meeting in its place or
            undoes an edit in Cypher.
        name: The same as `study`, under the name that study.toml has for it.
        window_s: A window's length in seconds. Default: 15.
        segment_windows: How many windows make a segment. Default: 24.
        targets: Each target's `scale`, `classes`, `items` and `better`, as in {"quality": {"scale": (1, 7)}}.
        columns: Your header for a column, as in {"speaker": "Who"}.
        speakers: The ELAN or Praat tiers that are people. Default: they are told by their names.
        missing: Values that mean "missing", such as -99.
        encoding: The files' text encoding, if it is not UTF-8, UTF-16 or Windows-1252.
        clock: Whether H:MM:SS is "elapsed" time or the "wall" clock. Default: it is told from the times.
        private_messages: Load a chat's private messages too. Default: they are left out.
        voice: Measure loudness, HNR and alpha ratio in the audio.
        egemaps: As `voice`, with all 88 eGeMAPS features.
        emobase: Measure emobase for each utterance.
        text: Embed what was said: True for XLM-RoBERTa, or the name of another Hugging Face encoder.
        simulated: Mark the study, and so every output, as simulated.

    Returns:
        A row for each recording, whose `status` is added, replaced or unchanged.
    """
    options = options_among(locals())
    studies = stored_studies(db)
    prepared = prepare(Path(path), options, studies, corpus)
    before = next((stored for stored in studies if stored.name == prepared.study.name), None)
    prepared = with_one_voice_rate(db, prepared, before)
    after = prepared.study

    stored = {row["name"]: row for row in db.read("graph/recordings", study=after.name, recordings=None)}
    changed = [graph for graph in prepared.graphs if stored.get(graph.name, {}).get("digest") != graph.digest]
    kept = sorted(stored.keys() - {graph.name for graph in prepared.graphs})
    if before:
        _refuse_mixed(before, after, [stored[recording] for recording in kept])
    if before and not force:
        _refuse_losses(db, after.name, changed)
    table = report(prepared).recordings

    _write_recordings(db, after, changed)
    if force and changed:
        recordings.delete_detached(db, after.name, [graph.name for graph in changed])
    if before != after:
        recordings.write_study(db, after)
    has_voice = any(feature.group == "voice" for graph in prepared.graphs for feature in graph.features)
    if has_voice or (changed and before):
        recordings.write_behaviors(db, after)
    if kept and Path(path).is_dir():
        log.info("%d stored recordings are not in this folder, and stay. teamdb remove deletes them.", len(kept))
    status = {graph.name: "replaced" if graph.name in stored else "added" for graph in changed}
    return table.assign(status=[status.get(recording, "unchanged") for recording in table["recording"]])


def _write_recordings(db: Database, study: Study, graphs: list[RecordingGraph]) -> None:
    progress = Progress(f"Loading {study.name}", len(graphs))
    has_large = any(len(graph.broadcast) + len(graph.identity) > _LARGE_EDGES for graph in graphs)
    writers = 1 if has_large else min(_MOST_WRITERS, os.cpu_count() or 1)
    # The first write sets up the schema, which the threads must not all try at once.
    db.write(lambda transaction: None)
    with ThreadPoolExecutor(writers) as pool:
        for _ in pool.map(lambda graph: recordings.write(db, study, graph), graphs):
            progress.advance()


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
            target = after.targets[rating["target"]]
            value = rating["value"]
            if not _fits(value, target):
                raise TeamdbError(
                    f"The stored recording {row['name']} has the {target.name} rating {value}, which does not fit that "
                    "target as it is now declared. Load the recordings together, or choose another name with --study."
                )


def _fits(value: Outcome, target: Target) -> bool:
    if target.classes:
        return value in target.classes
    if isinstance(value, str):
        return False
    return not target.scale or target.scale[0] <= value <= target.scale[1]


def _refuse_losses(db: Database, study: str, replacing: list[RecordingGraph]) -> None:
    refusals = []
    for graph in replacing:
        if lost := losses(db, study, graph):
            refusals.append("\n  ".join([f"Replacing {graph.name} would lose:", *lost]))
    if refusals:
        more = [f"So would {len(refusals) - _LISTED} more recordings."] if len(refusals) > _LISTED else []
        advice = "Nothing was loaded. To keep both, give the new file another name. To replace it anyway, add --force."
        raise TeamdbError("\n".join([*refusals[:_LISTED], *more, advice]))
