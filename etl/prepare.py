"""From a path to a checked study, ready to be written. Nothing here touches the database."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from teamdb.errors import TeamdbError, nearest
from teamdb.etl.audio import files
from teamdb.etl.build import measuring
from teamdb.etl.build.graph import build
from teamdb.etl.build.layout import lay_out
from teamdb.etl.checks import clocks, names, soundness
from teamdb.etl.corpora import read_corpus
from teamdb.etl.features.text import DEFAULT_MODEL
from teamdb.etl.folder import entry, read_source
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.settings import Settings, TargetSettings, read_settings
from teamdb.etl.intake.source import Source
from teamdb.etl.sheets.headers import ALIASES
from teamdb.store.reading.catalog import Study
from teamdb.store.writing.recordings import RecordingGraph
from teamdb.targets import Target

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prepared:
    study: Study
    graphs: list[RecordingGraph]
    reading: Reading


def prepare(
    path: Path,
    options: dict[str, Any],
    stored: Sequence[Study] = (),
    corpus: str | None = None,
    *,
    extract: bool = True,
) -> Prepared:
    """Read and check everything under `path`. Raises one `InputError` with all the faults.

    Voice and text features, which are slow, are extracted only once everything is known to be sound.
    """
    if not path.exists():
        raise TeamdbError(f"There is no file or folder {path}.")
    path = path.absolute() if path.name not in ("", "..") else path.resolve()
    corpus = corpus and corpus.lower().replace("mmor", "mm-or")
    settings = read_settings(entry(path, "study.toml") if path.is_dir() else None, options)
    reading = Reading(path if path.is_dir() else path.parent, settings)
    for field in settings.columns.keys() - ALIASES.keys():
        reading.fault("study.toml", None, f"columns.{field} is not a column of teamdb's. {nearest(field, ALIASES)}")
    name = settings.name or corpus or (path.name if path.is_dir() else path.stem)
    base = next((study for study in stored if study.name == name), Study(name))
    declared = set(settings.targets)
    extraction = _inherit(settings, base)

    source = read_corpus(corpus, path, reading) if corpus else read_source(path, reading)
    if "utterances" not in source.tables:
        reading.finish()
    names.tidy(source)
    names.match_recordings(source, reading, [problem.file for problem in reading.problems])
    study = Study(
        name,
        float(settings.window_s or base.window_s),
        settings.segment_windows or base.segment_windows,
        base.simulated if settings.simulated is None else settings.simulated,
        {**base.targets, **_targets(source, reading, base, declared)},
        extraction,
    )
    recordings = source.by_recording()
    sound = (own for own, tables in recordings.items() if _check(own, tables, study, reading))
    layouts = [layout for own in sound if (layout := lay_out(own, recordings[own], study.window_s, reading))]
    measuring.check_sources(recordings, study, reading)
    reading.finish()
    graphs, extract_for = [], study if extract and extraction else None
    for number, layout in enumerate(layouts, 1):
        if extract_for:
            log.info("Extracting features: %s (%d of %d)", layout.material.recording, number, len(layouts))
        graphs.append(build(layout, extract_for))
    return Prepared(study, graphs, reading)


def _inherit(settings: Settings, base: Study) -> dict[str, Any]:
    """Fill the settings in from the stored study, and return those that switch extraction on."""
    for target in base.targets.values():
        if target.scale and target.name not in settings.targets:
            settings.targets[target.name] = TargetSettings(scale=target.scale, better=target.better)
    if settings.egemaps:
        settings.voice = True
    if settings.text is True:
        settings.text = base.extraction.get("text") or DEFAULT_MODEL
    for name in ("voice", "egemaps", "emobase", "text"):
        if getattr(settings, name) is None:
            setattr(settings, name, base.extraction.get(name))
    switches = {"voice": settings.voice, "egemaps": settings.voice and settings.egemaps}
    return {name: on for name, on in {**switches, "emobase": settings.emobase, "text": settings.text}.items() if on}


def _check(recording: str, tables: dict[str, pd.DataFrame], study: Study, reading: Reading) -> bool:
    """Whether the recording is sound enough to build, which may find further faults."""
    faults = len(reading.problems)
    names.match_members(recording, tables, reading)
    clocks.anchor(recording, tables, reading)
    if "audio" in tables:
        files.align(recording, tables, reading)
    for table in tables.values():
        soundness.check_times(table, round(study.window_s * 1000), reading)
    soundness.check_transcripts(recording, tables["utterances"], reading)
    if "members" in tables:
        soundness.check_roster(recording, tables["members"], reading)
    if "ratings" in tables:
        soundness.check_ratings(tables["ratings"], reading)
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
