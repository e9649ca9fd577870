"""Removing studies and recordings."""

import logging
import shutil
from functools import partial

from teamdb.errors import TeamdbError
from teamdb.store import purging
from teamdb.store.database import Database, Transaction
from teamdb.store.reading.catalog import find_study
from teamdb.system import folders

log = logging.getLogger(__name__)


def remove(db: Database, study: str | None = None, recording: str | None = None, *, purge: bool = True) -> list[str]:
    """Delete a recording, or without one a whole study, its cached features and every model that learned from it.

    Each recording goes in one transaction, so a cut-off run can be repeated.

    Args:
        db: The connection.
        study: The study. It may be left out where only one has the recording.
        recording: The one recording to remove.
        purge: Also overwrite what was deleted in the files of teamdb's own server, which stops for some seconds. A
            script that removes many recordings needs that only for the last, since a purge covers all before it.
    Returns:
        The names of the recordings that went.
    """
    if study is None and recording is None:
        raise TeamdbError("Name the study or the recording to remove.")
    if db.server:
        purging.finish(db.server)
    study = find_study(db, study, recording=recording).name
    if not purge:
        return _delete(db, study, recording)
    if db.server is None:
        names = _delete(db, study, recording)
        log.warning(
            "The words are deleted, but can still be read from the files and backups of the server at %s. To be rid "
            "of them, its owner has to copy what stays into a new store (neo4j-admin database copy, or on Community "
            "an export and import), and delete the old store, its transaction logs and its backups.",
            db.uri,
        )
        return names
    with purging.purging(db.server):
        names = _delete(db, study, recording)
    db.read("schema/await-indexes")
    return names


def _delete(db: Database, study: str, recording: str | None) -> list[str]:
    wanted = None if recording is None else [recording]
    names = [row["name"] for row in db.read("graph/recordings", study=study, recordings=wanted)]
    # A study with no recordings still takes one step, which deletes what is left of it.
    steps = names or [None]

    # Files go first. Once a recording is out of the database, running this again could no longer find them.
    shutil.rmtree(folders.comparisons(study), ignore_errors=True)
    for name in steps:
        shutil.rmtree(folders.derived(study, name), ignore_errors=True)
        db.write(partial(_delete_recording, study=study, name=name, wanted=wanted, is_last=name == steps[-1]))
    return names


def _delete_recording(
    transaction: Transaction, *, study: str, name: str | None, wanted: list[str] | None, is_last: bool
) -> None:
    """With the last of the `wanted` recordings go their loose ends, and the study if it is then empty."""
    # A purge takes this lock too, and so cannot overtake a commit.
    transaction.run("schema/claim-format")
    for model in transaction.run("load/trained-models", study=study, recording=name):
        transaction.run("load/delete-model", model=model["key"])
    transaction.run("load/clear-recording", study=study, recording=name)
    transaction.run("load/delete-recording", study=study, recording=name)
    if is_last:
        transaction.run("load/delete-detached", study=study, recordings=wanted)
        transaction.run("load/write-behaviors", study=study)
        transaction.run("load/delete-empty-study", study=study)
