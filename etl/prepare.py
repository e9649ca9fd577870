"""From a path to a checked study, ready to be written. Nothing here touches the database."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teamdb.errors import TeamdbError, nearest
from teamdb.etl.audio import files
from teamdb.etl.build import measuring
from teamdb.etl.build.graph import build
from teamdb.etl.build.layout import Layout, lay_out
from teamdb.etl.checks import clocks, names, soundness, targets
from teamdb.etl.corpora import read_corpus
from teamdb.etl.features.text import DEFAULT_MODEL
from teamdb.etl.folder import entry, read_source
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.settings import Settings, TargetSettings, read_settings
from teamdb.etl.intake.source import Source, Tables
from teamdb.etl.sheets.headers import ALIASES
from teamdb.store.graph import RecordingGraph
from teamdb.store.reading.catalog import Study
from teamdb.system.progress import Progress

# The settings that switch on a feature that is slow to extract.
_EXTRACTION = ("voice", "egemaps", "emobase", "text")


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
    # "." and ".." need resolving to have a name. A link keeps its own.
    path = path.resolve() if path.name in ("", "..") else path.absolute()
    if corpus:
        corpus = corpus.lower().replace("mmor", "mm-or")
    reading = _start_reading(path, options)
    settings = reading.settings
    name = settings.name or corpus or (path.name if path.is_dir() else path.stem)
    base = next((study for study in stored if study.name == name), Study(name))
    declared_targets = set(settings.targets)
    _inherit(settings, base)

    source = read_corpus(corpus, path, reading) if corpus else read_source(path, reading)
    if "utterances" not in source.tables:
        reading.finish()
    names.tidy(source)
    names.match_recordings(source, reading)
    study = _study(source, reading, base, declared_targets)
    layouts = _checked_layouts(source, study, reading)
    return Prepared(study, _built(layouts, study if extract and study.extraction else None), reading)


def _start_reading(path: Path, options: dict[str, Any]) -> Reading:
    if path.is_dir():
        reading = Reading(path, read_settings(entry(path, "study.toml"), options))
    else:
        reading = Reading(path.parent, read_settings(None, options))
    for field in reading.settings.columns.keys() - ALIASES.keys():
        reading.fault("study.toml", None, f"columns.{field} is not a column of teamdb's. {nearest(field, ALIASES)}")
    return reading


def _inherit(settings: Settings, base: Study) -> None:
    """Fill in from the stored study the scales and the extraction that the settings leave open."""
    for target in base.targets.values():
        if target.scale and target.name not in settings.targets:
            settings.targets[target.name] = TargetSettings(scale=target.scale, better=target.better)
    if settings.egemaps:
        settings.voice = True
    if settings.text is True:
        settings.text = base.extraction.get("text") or DEFAULT_MODEL
    for name in _EXTRACTION:
        if getattr(settings, name) is None:
            setattr(settings, name, base.extraction.get(name))
    if not settings.voice:
        settings.egemaps = False


def _study(source: Source, reading: Reading, base: Study, declared_targets: set[str]) -> Study:
    settings = reading.settings
    ratings = source.tables.get("ratings")
    if ratings is not None:
        targets.name_raters(ratings)
    return Study(
        base.name,
        float(settings.window_s or base.window_s),
        settings.segment_windows or base.segment_windows,
        base.simulated if settings.simulated is None else settings.simulated,
        {**base.targets, **targets.match_targets(ratings, reading, base.targets, declared_targets)},
        {name: getattr(settings, name) for name in _EXTRACTION if getattr(settings, name)},
    )


def _checked_layouts(source: Source, study: Study, reading: Reading) -> list[Layout]:
    """Raises the faults of all the recordings together."""
    recordings = source.by_recording()
    layouts = []
    for name, tables in recordings.items():
        faults_before = len(reading.problems)
        _check(name, tables, study, reading)
        # Laying out may find further faults, but only in rows that are sound so far.
        if len(reading.problems) > faults_before or _has_faulty_file(tables, reading):
            continue
        if layout := lay_out(name, tables, study.window_s, reading):
            layouts.append(layout)
    measuring.check_sources(recordings, study, reading)
    reading.finish()
    return layouts


def _check(recording: str, tables: Tables, study: Study, reading: Reading) -> None:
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


def _has_faulty_file(tables: Tables, reading: Reading) -> bool:
    faulty = reading.faulty_files()
    return bool(faulty) and any(table["file"].isin(faulty).any() for table in tables.values())


def _built(layouts: list[Layout], extract_for: Study | None) -> list[RecordingGraph]:
    if not extract_for:
        return [build(layout) for layout in layouts]
    progress = Progress("Extracting features", len(layouts))
    graphs = []
    for layout in layouts:
        graphs.append(build(layout, extract_for))
        progress.advance()
    return graphs
