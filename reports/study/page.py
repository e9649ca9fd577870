"""A study's pattern report."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup

from teamdb.behaviors import CLASSES, as_measured
from teamdb.errors import DatabaseError, TeamdbError
from teamdb.names import listed
from teamdb.patterns.contrasts import contrast
from teamdb.patterns.finding import pattern
from teamdb.patterns.library import find_pattern
from teamdb.reports.rendering.pages import check_page_path, write_page
from teamdb.reports.rendering.words import measure_label, spaced
from teamdb.reports.study import charts
from teamdb.store.database import Database
from teamdb.store.reading.catalog import Study, find_study
from teamdb.store.reading.steady import read_steadily
from teamdb.store.reading.timelines import Recording, recordings
from teamdb.system.files import file_name

_MOST_LABELS, _MOST_NETWORKS, _MOST_EFFECTS = 10, 12, 12


@dataclass
class Exhibit:
    """A figure with its data and the Cypher behind it. Without `svg`, `note` says why there is none."""

    title: str
    svg: Markup | None = None
    note: str = ""
    data: pd.DataFrame | None = None
    queries: list[dict[str, str]] = field(default_factory=list)


class _Maker:
    def __init__(self, db: Database, study: Study, described: list[Recording], class_names: bool) -> None:
        self.db, self.study, self.described = db, study, described
        self.behaviors = {name: name if class_names else as_measured(name) for name in CLASSES}
        names = {member["role"] or member["name"] for recording in described for member in recording.members}
        # Members can be pooled over recordings by role, or by name where the same few people recur.
        self.pooled = (
            len(described) == 1
            or len(names) <= _MOST_LABELS
            or all(any(member["role"] for member in recording.members) for recording in described)
        )

    def query(self, name: str, **given: Any) -> dict[str, str]:
        found = find_pattern(name)
        values = found.filled({"study": self.study.name, **{k: v for k, v in given.items() if k in found.parameters}})
        parameters = ", ".join(f"{key}: {json.dumps(value)}" for key, value in values.items())
        text = "\n".join(line for line in found.text.strip().split("\n") if not line.startswith("// :params"))
        return {"name": name, "parameters": f":params {{{parameters}}}", "text": text}

    def run(self, exhibit: Exhibit, name: str, **given: Any) -> pd.DataFrame:
        exhibit.queries.append(self.query(name, **given))
        table = pattern(self.db, name, study=self.study.name, **given).drop(columns="simulated", errors="ignore")
        return table if "role" not in table else table.assign(label=self._labels(table))

    def _labels(self, table: pd.DataFrame) -> pd.Series:
        labels = table["role"].fillna(table["member"])
        if not self.pooled:
            return labels.where(labels.isna(), "all members")
        return labels.where(labels.isin(labels.value_counts().index[:_MOST_LABELS]))

    def balance(self) -> Exhibit:
        exhibit = Exhibit("Balance and flow")
        exhibit.data = table = self.run(exhibit, "balance").dropna(axis=1, how="all")
        titles = {"gini": "Gini of speech time", "turn_taking_index": "Turn-taking index", "burstiness": "Burstiness"}
        titles["weighted_centralization"] = "Centralization (weighted)"
        panels = {
            title: pd.DataFrame({"label": "recordings", "value": table[name]})
            for name, title in titles.items()
            if name in table
        }
        exhibit.svg = charts.strips(panels) if panels else None
        exhibit.note = (
            "A dot for each recording, and a bar at the median. A Gini of 0 is equal talk. The turn-taking index is "
            "the share of utterances at which the speaker changes. Burstiness above 0 is talk that comes in bursts, "
            "and a centralization of 1 is talk that all passes through one member."
        )
        return exhibit

    def transitions(self) -> Exhibit:
        exhibit = Exhibit("Who takes the floor after whom", note="The floor never changes hands.")
        if self.pooled:
            table = self.run(exhibit, "transitions", per="role")
            busiest = table.groupby("source")["count"].sum().nlargest(_MOST_LABELS).index
            shown = table[table["source"].isin(busiest) & table["target"].isin(busiest)]
            exhibit.svg, exhibit.data = charts.network_and_residuals(shown) if len(shown) else None, table
            more = f" The {_MOST_LABELS} most active are drawn." if len(shown) < len(table) else ""
        else:
            some = [recording.name for recording in self.described[:_MOST_NETWORKS]]
            tables = {name: self.run(exhibit, "transitions", per="member", recording=name) for name in some}
            tables = {name: table for name, table in tables.items() if len(table)}
            exhibit.svg, exhibit.queries = charts.networks(tables) if tables else None, exhibit.queries[:1]
            more = f" With no roles to pool by, {len(tables)} of {len(self.described)} recordings are drawn singly."
        if exhibit.svg:
            exhibit.note = (
                "An arrow's width is the chance that the floor passes that way. Blue is more often than the two "
                "parties' amounts of talk would explain, red is less often, and grey is within an adjusted "
                "residual of 1.96. Chances under 8% are not drawn."
                f"{more}"
            )
        return exhibit

    def talk_share(self) -> Exhibit:
        exhibit = Exhibit("Talk share", note="The source has no durations.")
        table = self.run(exhibit, "talk-share", per="member").dropna(subset=["share", "label"])
        if len(table):
            exhibit.svg = charts.strips(
                {"Share of the team's speech": table.assign(value=table["share"])}, percent=True
            )
            exhibit.note = "A dot for each member of each recording, and a bar at the median."
        return exhibit

    def ways_of_speaking(self) -> Exhibit:
        exhibit, panels, absent = Exhibit("Ways of taking the floor"), {}, []
        minutes = {recording.name: recording.duration_s / 60 for recording in self.described}
        shown = {
            "response-latency": "Median latency (s)",
            "takeovers": "Overlapping takeovers / min",
            "backchannels": "Backchannels / min",
        }
        for name, title in shown.items():
            table = self.run(exhibit, name, per="member")
            values = (
                table["count"].astype(float) / table["recording"].map(minutes)
                if "count" in table
                else table["median_s"]
            )
            if values.notna().any():
                panels[title] = table.assign(value=values).dropna(subset="label")
            else:
                absent.append(f" No {spaced(name).replace('-', ' ')}: {table['reason'].iloc[0]}.")
        exhibit.svg = charts.strips(panels) if panels else None
        exhibit.note = "A negative latency is a start before the other has finished." * bool(panels) + "".join(absent)
        return exhibit

    def voices(self) -> Exhibit:
        exhibit = Exhibit("Voice", note="There are no voice features.")
        table = self.run(exhibit, "behavior-profile", per="member").dropna(subset=["behavior", "label"])
        if len(table):
            windows = table.pivot_table("windows", "label", "behavior", "sum").astype(float)
            windows = windows[[name for name in CLASSES if name in windows]].rename(columns=self.behaviors)
            exhibit.svg = charts.shares(windows.div(windows.sum(axis=1), axis=0))
            exhibit.note = (
                "The share of speaking windows in each class. Loudness, clarity (harmonics-to-noise ratio) and "
                "brightness (alpha ratio) are each set against the speaker's median in that recording. "
                "This describes sound, not feeling."
            )
        return exhibit

    def contrasts(self, targets: list[str], teams: str) -> list[Exhibit]:
        rated = [
            name
            for name in targets or self.study.targets
            if any(r.rated(self.study.target(name)) for r in self.described)
        ]
        try:
            table = contrast(self.db, rated, study=self.study.name, teams=teams) if rated else pd.DataFrame()
        except DatabaseError:
            raise
        except TeamdbError as refusal:
            if len(rated) > 1:
                return [exhibit for name in rated for exhibit in self.contrasts([name], teams)]
            return [Exhibit(spaced(rated[0]).capitalize(), note=str(refusal))]
        return (
            [
                self._contrast(target, group, own)
                for (target, group), own in table.groupby(["target", "group"], sort=False)
            ]
            if len(table)
            else []
        )

    def _contrast(self, target: str, group: str, table: pd.DataFrame) -> Exhibit:
        labels = [measure_label(row.pattern, row.of, row.measure, self.behaviors) for row in table.itertuples()]
        table = table.assign(label=labels)
        shown, found = table.dropna(subset="d")[:_MOST_EFFECTS], int(table["found"].sum())
        known = self.study.target(target)
        sides: tuple[str, ...] = ("less than in the rest", "more than in the rest")
        title = f"{spaced(target).capitalize()}: {spaced(group)} against the rest"
        if not known.classes:
            title = spaced(target).capitalize()
            sides = ("goes with worse", "goes with better")[:: 1 if known.better == "high" else -1]
        return Exhibit(
            title,
            charts.forest(shown, *sides) if len(shown) else None,
            f"Beyond chance: {found or 'none'} of {len(table)} measures, over {table['teams'].max()} teams.",
            table[["label", "mean", "rest_mean", "d", "low", "high", "p_value", "q_value"]],
            [self.query(name, per="role") for name in shown["pattern"].unique()],
        )


def pattern_report(
    db: Database,
    out: str | Path | None = None,
    *,
    study: str | None = None,
    target: str | Sequence[str] | None = None,
    teams: str = "team",
    class_names: bool = False,
) -> Path:
    """Write the study's patterns as one self-contained HTML file, and return its path.

    Behavior classes are called by what was measured, or with `class_names` by the papers' names.
    """
    check_page_path(out)
    name = find_study(db, study, target=target).name
    read = partial(_contents, db, targets=listed(target), teams=teams, class_names=class_names)
    return write_page("study.html", Path(out or f"{file_name(name)}-patterns.html"), **read_steadily(db, name, read))


def _contents(db: Database, study: Study, targets: list[str], teams: str, class_names: bool) -> dict[str, Any]:
    maker = _Maker(db, study, recordings(db, study.name), class_names)
    return {
        "study": study,
        "size": db.read("graph/study-size", study=study.name)[0],
        "minutes": sum(recording.duration_s for recording in maker.described) / 60,
        "balance": maker.balance(),
        "transitions": maker.transitions(),
        "profiles": [maker.talk_share(), maker.ways_of_speaking(), maker.voices()],
        "contrasts": maker.contrasts([study.target(name).name for name in targets], teams),
    }
