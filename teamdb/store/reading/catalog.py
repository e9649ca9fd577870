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
        settings = (node[name] for name in ("name", "window_s", "segment_windows", "simulated"))
        return cls(*settings, targets=targets, extraction=json.loads(node["extraction"]))  # type: ignore[misc]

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
    candidates, target = stored_studies(db), next(iter(listed(target)), None)
    if not candidates:
        raise TeamdbError("No study is loaded yet. Try: teamdb load PATH, or teamdb demo")
    if name is not None:
        known = [study.name for study in candidates]
        candidates = [study for study in candidates if study.name == name]
        if not candidates:
            raise TeamdbError(f"There is no study named {name}. {nearest(name, known)}")
    if recording is not None:
        names = [study.name for study in candidates]
        holders = {row["study"] for row in db.read("graph/recording-studies", studies=names, recording=recording)}
        if not holders:
            known = [
                row["name"] for study in names for row in db.read("graph/recordings", study=study, recordings=None)
            ]
            where = f" in the study {name}" if name else ""
            raise TeamdbError(f"There is no recording named {recording}{where}. {nearest(recording, known)}")
        candidates = [study for study in candidates if study.name in holders]
    if target is not None and target.casefold() not in BUILT_IN and len(candidates) > 1:
        known = [known_target for study in candidates for known_target in study.targets]
        candidates = [study for study in candidates if target.casefold() in map(str.casefold, study.targets)]
        if not candidates:
            raise TeamdbError(f"No study has a target named {target}. {nearest(target, known)}")
    if len(candidates) > 1:
        raise TeamdbError(f"Several studies fit: {', '.join(study.name for study in candidates)}. Choose with --study.")
    return candidates[0]


def studies(db: Database) -> pd.DataFrame:
    """One row for each study, with its size, its targets and its trained models."""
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
