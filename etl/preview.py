"""What a load would do, worked out without a database."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from teamdb.etl.agreement import agreement, describe
from teamdb.etl.prepare import Prepared, prepare

log = logging.getLogger(__name__)


class Checked(NamedTuple):
    """`uses` says what becomes of each column, tier and audio file, and `agreement` how well the raters agree."""

    recordings: pd.DataFrame
    uses: pd.DataFrame
    agreement: pd.DataFrame


def check(path: str | Path, *, study: str | None = None, corpus: str | None = None, **settings: Any) -> Checked:
    """Read and check as `load` does, and write nothing. Voice and text features are not extracted."""
    return report(prepare(Path(path), {"name": study, **settings}, corpus=corpus, extract=False))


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
