"""Refusing a load that would leave a study with voice values that were measured in two ways."""

import json
from dataclasses import replace

from teamdb.errors import TeamdbError
from teamdb.etl.audio.smile import EGEMAPS
from teamdb.etl.prepare import Prepared
from teamdb.store.database import Database, Row
from teamdb.store.reading.catalog import Study
from teamdb.store.reading.voice_rates import AT_FILE_RATE, RATE_PROPERTY, mixture_message
from teamdb.system import folders


def with_one_voice_rate(db: Database, prepared: Prepared, before: Study | None) -> Prepared:
    """The load, with its study listing the recordings that were measured at their files' rates.

    The list is stored in the same transaction as each recording, so a load that is cut off leaves a known mixture.
    """
    study = prepared.study
    stored = db.read("graph/voice-rates", study=study.name)
    extraction_before = before.extraction if before else {}
    if AT_FILE_RATE in extraction_before:
        digests = set(extraction_before[AT_FILE_RATE])
    else:
        digests = {row["digest"] for row in stored if before and _seems_measured_at_file_rate(before, row)}
    # A recording that comes out the same again has its values from a sheet.
    digests -= {graph.digest for graph in prepared.graphs}

    loaded = {graph.name for graph in prepared.graphs}
    kept = [row for row in stored if row["name"] not in loaded]
    at_file_rate = [row["name"] for row in kept if row["digest"] in digests]
    brings_common_rate = any(RATE_PROPERTY in graph.properties for graph in prepared.graphs)
    if at_file_rate and (brings_common_rate or any(row["rate_hz"] for row in kept)):
        raise TeamdbError(f"{mixture_message(study.name, at_file_rate)}\nNothing was loaded.")

    measures_audio = study.extraction.get("voice") or study.extraction.get("emobase")
    if not (measures_audio or digests or AT_FILE_RATE in extraction_before):
        return prepared
    return replace(prepared, study=replace(study, extraction={**study.extraction, AT_FILE_RATE: sorted(digests)}))


def _seems_measured_at_file_rate(study: Study, recording: Row) -> bool:
    """A recording with no rate does not say whether its voice values came from audio or from features.csv.

    They count as measured if the study measures voice, or if the cache shows that it once did for this recording.
    """
    if recording["rate_hz"]:
        return False
    has_voice = any(feature["group"] == "voice" for feature in json.loads(recording["features"]))
    was_cached = any(folders.derived(study.name, recording["name"]).glob(f"{EGEMAPS}-*"))
    return bool(recording["has_emobase"] or (has_voice and (study.extraction.get("voice") or was_cached)))
