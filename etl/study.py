"""From a path to a checked study, ready to be written. Nothing here touches the database."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from teamdb.errors import TeamdbError, nearest
from teamdb.etl import checks, clocks, names
from teamdb.etl.folder import entry, read_source
from teamdb.etl.reading import Reading
from teamdb.etl.recording import build
from teamdb.etl.settings import TargetSettings, read_settings
from teamdb.etl.sheets.headers import ALIASES
from teamdb.etl.source import Source
from teamdb.store.catalog import Study
from teamdb.store.recordings import RecordingGraph
from teamdb.targets import Target


@dataclass(frozen=True)
class Prepared:
    study: Study
    graphs: list[RecordingGraph]
    reading: Reading


def prepare(path: Path, options: dict[str, Any], stored: Sequence[Study] = ()) -> Prepared:
    """Read and check everything under `path`. Raises one `InputError` with all the faults."""
    if not path.exists():
        raise TeamdbError(f"There is no file or folder {path}.")
    path = path.absolute() if path.name not in ("", "..") else path.resolve()
    settings = read_settings(entry(path, "study.toml") if path.is_dir() else None, options)
    reading = Reading(path if path.is_dir() else path.parent, settings)
    for field in settings.columns.keys() - ALIASES.keys():
        reading.fault("study.toml", None, f"columns.{field} is not a column of teamdb's. {nearest(field, ALIASES)}")
    name = settings.name or (path.name if path.is_dir() else path.stem)
    base = next((study for study in stored if study.name == name), Study(name))
    declared = set(settings.targets)
    for target in base.targets.values():
        if target.scale and target.name not in declared:
            settings.targets[target.name] = TargetSettings(scale=target.scale, better=target.better)

    source = read_source(path, reading)
    if "utterances" not in source.tables:
        reading.finish()
    names.match_recordings(source, reading, [problem.file for problem in reading.problems])
    study = Study(
        name,
        float(settings.window_s or base.window_s),
        settings.segment_windows or base.segment_windows,
        base.simulated if settings.simulated is None else settings.simulated,
        {**base.targets, **_targets(source, reading, base, declared)},
    )
    graphs = [
        build(recording, tables, study, reading)
        for recording, tables in source.by_recording().items()
        if _check(recording, tables, study, reading)
    ]
    reading.finish()
    return Prepared(study, [graph for graph in graphs if graph], reading)


def _check(recording: str, tables: dict[str, pd.DataFrame], study: Study, reading: Reading) -> bool:
    """Whether the recording is sound enough to build, which may find further faults."""
    faults = len(reading.problems)
    names.match_members(recording, tables, reading)
    clocks.anchor(recording, tables, reading)
    checks.check_times(tables, round(study.window_s * 1000), reading)
    checks.check_transcripts(recording, tables["utterances"], reading)
    if "members" in tables:
        checks.check_roster(recording, tables["members"], reading)
    if "ratings" in tables:
        checks.check_ratings(tables["ratings"], reading)
    faulty = {problem.file for problem in reading.problems}
    return len(reading.problems) == faults and not (
        faulty and any(t["file"].isin(faulty).any() for t in tables.values())
    )


def _targets(source: Source, reading: Reading, base: Study, declared: set[str]) -> dict[str, Target]:
    """The declared targets, and one for each further column of the ratings."""
    targets = {name: settings.target(name) for name, settings in reading.settings.targets.items()}
    ratings = source.tables.get("ratings")
    if ratings is None:
        return targets
    if ratings["origin"].nunique() > 1:
        raters = ratings["origin"].map(lambda origin: re.sub(r"(?i)^ratings[\W_]+(?=.)", "", origin))
        ratings["rater"] = ratings["rater"].where(ratings["rater"] != "", raters)
    for name, rows in ratings[~ratings["target"].isin(targets)].groupby("target", sort=False):
        words = rows["value"].map(lambda value: isinstance(value, str))
        if words.any() and not words.all():
            reading.fault_rows(rows[words][:1], "{target} holds words here, and numbers in another sheet.")
        elif words.all():
            earlier = base.targets.get(str(name), Target(str(name))).classes
            known = {**names.spellings(rows["value"]), **{names.folded(level): level for level in earlier}}
            ratings.loc[rows.index, "value"] = names.respelled(rows["value"], known)
            targets[str(name)] = Target(str(name), classes=(*earlier, *sorted(set(known.values()) - set(earlier))))
        else:
            targets[str(name)] = base.targets.get(str(name), Target(str(name)))
    for name in sorted(declared - set(ratings["target"])):
        reading.notes.append(f"The target {name} has no ratings here. {nearest(name, set(ratings['target']))}")
    return targets
