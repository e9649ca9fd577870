"""Writing a study to files."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from teamdb.errors import TeamdbError, nearest
from teamdb.exchange.formats import write_csv, write_graphml, write_parquet
from teamdb.exchange.tidy import read_tables
from teamdb.store.reading.catalog import Study, find_study
from teamdb.store.reading.steady import read_steadily
from teamdb.store.reading.voice_rates import refuse_mixed_voice
from teamdb.system.files import file_name, replacing

if TYPE_CHECKING:
    from teamdb.store.database import Database

FORMATS = ("csv", "parquet", "graphml", "tensors")

# For each file's name, what writes it to a path.
Writers = dict[str, Callable[[Path], object]]


def export(
    db: Database,
    out: str | Path | None = None,
    *,
    study: str | None = None,
    recording: str | None = None,
    format: str = "csv",
    action: str | None = None,
    force: bool = False,
) -> list[Path]:
    """Write a study, or one recording, to files.

    Args:
        db: The connection.
        out: The folder to write into. Default: the study's name followed by -export.
        study: The study, where the recording leaves that open.
        recording: Only this recording.
        format: "csv" or "parquet" for the tables of `tables`, "graphml" for the time-expanded graph, or "tensors" for
            a safetensors file of segments for the study and for each target.
        action: The utterance column that gives the `tna` table its actions. Default: each turn's role.
        force: Overwrite files of the same names.
    Returns:
        The files.
    """
    if format.lower() not in FORMATS:
        raise TeamdbError(f"There is no export format {format}. {nearest(format, FORMATS)}")
    study_name = find_study(db, study, recording=recording).name
    folder = Path(out or f"{file_name(study_name)}-export")
    writers_for = partial(_writers, db, kind=format.lower(), recording=recording, action=action)

    # The files wait on the same disk until all are known to be of one version. Tensors may not fit in memory together.
    existing_folder = next(path for path in (folder, *folder.absolute().parents) if path.is_dir())
    with TemporaryDirectory(prefix=".teamdb-export-", dir=existing_folder) as drafts:
        names = read_steadily(
            db,
            study_name,
            lambda current: _write_drafts(writers_for(current), Path(drafts), folder, force=force),
            recording=recording,
        )
        for name in names:
            with replacing(folder / name) as draft:
                Path(drafts, name).replace(draft)
    return [folder / name for name in names]


def _write_drafts(writers: Writers, drafts: Path, destination: Path, *, force: bool) -> list[str]:
    taken = [name for name in writers if (destination / name).exists()]
    if taken and not force:
        raise TeamdbError(f"{destination} already has {', '.join(taken)}. Choose another folder, or add --force.")
    for name, writer in writers.items():
        writer(drafts / name)
    return list(writers)


def _writers(db: Database, study: Study, kind: str, recording: str | None, action: str | None) -> Writers:
    if kind == "tensors":
        refuse_mixed_voice(db, study)
        return _tensors(db, study, recording)
    frames = read_tables(db, study, recording=recording, action=action)
    if kind == "graphml":
        return {"graph.graphml": partial(write_graphml, frames)}
    write = write_csv if kind == "csv" else write_parquet
    return {f"{name}.{kind}": partial(write, frame) for name, frame in frames.items()}


def _tensors(db: Database, study: Study, recording: str | None) -> Writers:
    stems = [f"segments-{file_name(target)}" for target in study.targets]
    if len({stem.lower() for stem in stems}) < len(stems):
        # Two targets would share a file, at least on a disk that ignores case.
        stems = [f"segments-{number}-{file_name(target)}" for number, target in enumerate(study.targets, 1)]
    target_by_stem = {"segments": None, **dict(zip(stems, study.targets, strict=True))}
    return {
        f"{stem}.safetensors": partial(_write_tensors, db, study, recording, target)
        for stem, target in target_by_stem.items()
    }


def _write_tensors(db: Database, study: Study, recording: str | None, target: str | None, path: Path) -> None:
    # These load PyTorch, which the other formats should not wait for.
    from teamdb.learn.data.archive import save
    from teamdb.learn.materialize import graphs

    save(graphs(db, study.name, recording=recording, target=target), path, simulated=study.simulated)
