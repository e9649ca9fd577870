"""What a load would do, worked out without a database."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from teamdb.etl.agreement import agreement, describe
from teamdb.etl.intake.settings import Clock, options_among
from teamdb.etl.prepare import Prepared, prepare

log = logging.getLogger(__name__)


class Checked(NamedTuple):
    """`uses` says what becomes of each column, tier and audio file, and `agreement` how well the raters agree."""

    recordings: pd.DataFrame
    uses: pd.DataFrame
    agreement: pd.DataFrame


def check(
    path: str | Path,
    *,
    study: str | None = None,
    corpus: str | None = None,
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
) -> Checked:
    """Read and check a study as `load` does, with no database. Voice and text features are not extracted.

    The keywords from `name` on are study.toml's settings, and overrule that file.

    Args:
        path: A study folder, one transcript, or the folder of a `corpus`.
        study: The study's name. Default: study.toml's, or else that of `path`.
        corpus: Read `path` as a public corpus: "ami", "gap" or "mm-or".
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
        Three tables: the `recordings`, what becomes of each column (`uses`), and the raters' `agreement`.
    """
    options = options_among(locals())
    return report(prepare(Path(path), options, corpus=corpus, extract=False))


def report(prepared: Prepared) -> Checked:
    """Tell the user what the readers noticed, and sum the study up."""
    for note in dict.fromkeys(prepared.reading.notes):
        log.warning("%s", note)
    agreed = agreement(prepared.study, prepared.graphs)
    for row in agreed.to_dict("records"):
        log.info("%s", describe(row))
    recordings = pd.DataFrame(
        {
            "study": prepared.study.name,
            "recording": graph.name,
            "members": len(graph.members),
            "utterances": len(graph.utterances),
            "states": len(graph.states),
            "ratings": len(graph.ratings),
            "duration_s": graph.properties["duration_s"],
            "unattributed_s": graph.properties["unattributed_s"],
            "features": ", ".join(dict.fromkeys(feature.group for feature in graph.features)),
            "names": ", ".join(member["name"] for member in graph.members),
            "simulated": prepared.study.simulated,
        }
        for graph in prepared.graphs
    )
    return Checked(recordings, pd.DataFrame(prepared.reading.uses, columns=["file", "part", "becomes"]), agreed)
