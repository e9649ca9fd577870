"""What the database holds: finding and listing studies and recordings."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Self

from teamdb.errors import TeamdbError, nearest
from teamdb.names import listed
from teamdb.targets import BUILT_IN, Target

if TYPE_CHECKING:
    import pandas as pd

    from teamdb.store.database import Database


@dataclass(frozen=True)
class Study:
    """A study's settings as they are stored. `extraction` holds those that switch voice and text features on."""

    name: str
    window_s: float = 15
    segment_windows: int = 24
    simulated: bool = False
    targets: dict[str, Target] = field(default_factory=dict)
    extraction: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_node(cls, node: dict[str, Any]) -> Self:
        targets = {fields["name"]: Target.from_json(fields) for fields in json.loads(node["targets"])}
        return cls(
            name=node["name"],
            window_s=node["window_s"],
            segment_windows=node["segment_windows"],
            simulated=node["simulated"],
            targets=targets,
            extraction=json.loads(node["extraction"]),
        )

    def to_node(self) -> dict[str, Any]:
        targets = json.dumps([asdict(target) for target in self.targets.values()])
        return {**asdict(self), "targets": targets, "extraction": json.dumps(self.extraction)}

    def target(self, name: str) -> Target:
        for target in [*self.targets.values(), *BUILT_IN.values()]:
            if target.name.casefold() == name.casefold():
                return target
        raise TeamdbError(
            f"The study {self.name} has no target named {name}. {nearest(name, [*self.targets, *BUILT_IN])}"
        )


def stored_studies(db: Database) -> list[Study]:
    return [Study.from_node(row["study"]) for row in db.read("graph/studies")]


def find_study(
    db: Database, name: str | None = None, *, recording: str | None = None, target: str | Sequence[str] | None = None
) -> Study:
    """The study with this name, or the only one that has this recording and target (of several, the first)."""
    candidates = stored_studies(db)
    if not candidates:
        raise TeamdbError("No study is loaded yet. Try: teamdb load PATH, or teamdb demo")
    if name is not None:
        candidates = _named(candidates, name)
    if recording is not None:
        candidates = _with_recording(db, candidates, recording, study_name=name)
    target_names = listed(target)
    if target_names and len(candidates) > 1:
        candidates = _with_target(candidates, target_names[0])
    if len(candidates) > 1:
        raise TeamdbError(f"Several studies fit: {', '.join(study.name for study in candidates)}. Choose with --study.")
    return candidates[0]


def _named(candidates: list[Study], name: str) -> list[Study]:
    fitting = [study for study in candidates if study.name == name]
    if not fitting:
        raise TeamdbError(f"There is no study named {name}. {nearest(name, [study.name for study in candidates])}")
    return fitting


def _with_recording(db: Database, candidates: list[Study], recording: str, study_name: str | None) -> list[Study]:
    names = [study.name for study in candidates]
    holders = {row["study"] for row in db.read("graph/recording-studies", studies=names, recording=recording)}
    if not holders:
        recording_names = [
            row["name"] for name in names for row in db.read("graph/recordings", study=name, recordings=None)
        ]
        place = f" in the study {study_name}" if study_name else ""
        raise TeamdbError(f"There is no recording named {recording}{place}. {nearest(recording, recording_names)}")
    return [study for study in candidates if study.name in holders]


def _with_target(candidates: list[Study], target: str) -> list[Study]:
    if target.casefold() in BUILT_IN:
        return candidates
    fitting = [study for study in candidates if target.casefold() in map(str.casefold, study.targets)]
    if not fitting:
        target_names = [name for study in candidates for name in study.targets]
        raise TeamdbError(f"No study has a target named {target}. {nearest(target, target_names)}")
    return fitting


def studies(db: Database) -> pd.DataFrame:
    """List the studies that are loaded.

    Args:
        db: The connection.
    Returns:
        A row for each study, with its size, its targets and its trained models.
    """
    import pandas as pd

    columns = ["study", "recordings", "teams", "members", "utterances", "states", "hours", "targets", "models"]
    rows = [
        {
            **db.read("graph/study-size", study=study.name)[0],
            "study": study.name,
            "targets": ", ".join(study.targets),
            "simulated": study.simulated,
        }
        for study in stored_studies(db)
    ]
    return pd.DataFrame(rows, columns=[*columns, "simulated"])
