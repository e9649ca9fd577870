"""The exhibits that describe a study's talk, whatever its ratings."""

from typing import Any

import pandas as pd

from teamdb.behaviors import CLASSES
from teamdb.patterns.finding import pattern
from teamdb.reports.rendering.words import spaced
from teamdb.reports.study import charts
from teamdb.reports.study.exhibits import Exhibit, browser_query
from teamdb.store.database import Database
from teamdb.store.reading.timelines import Recording

_MOST_LABELS = 10
_MOST_NETWORKS = 12
_BALANCE_TITLES = {
    "gini": "Gini of speech time",
    "turn_taking_index": "Turn-taking index",
    "burstiness": "Burstiness",
    "weighted_centralization": "Centralization (weighted)",
}
_WAYS_OF_SPEAKING = {
    "response-latency": "Median latency (s)",
    "takeovers": "Overlapping takeovers / min",
    "backchannels": "Backchannels / min",
}


class Talk:
    """Each public method makes one exhibit."""

    def __init__(self, db: Database, study: str, recordings: list[Recording]) -> None:
        self._db = db
        self._study = study
        self._recordings = recordings
        self._is_pooled = _can_be_pooled(recordings)

    def balance(self) -> Exhibit:
        exhibit = Exhibit("Balance and flow")
        table = self._run(exhibit, "balance").dropna(axis=1, how="all")
        panels = {
            title: pd.DataFrame({"label": "recordings", "value": table[name]})
            for name, title in _BALANCE_TITLES.items()
            if name in table
        }
        exhibit.data = table
        exhibit.svg = charts.strips(panels) if panels else None
        exhibit.note = (
            "A dot for each recording, and a bar at the median. A Gini of 0 is equal talk. The turn-taking index is "
            "the share of utterances at which the speaker changes. Burstiness above 0 is talk that comes in bursts, "
            "and a centralization of 1 is talk that all passes through one member."
        )
        return exhibit

    def transitions(self) -> Exhibit:
        exhibit = Exhibit("Who takes the floor after whom", note="The floor never changes hands.")
        what_is_drawn = self._draw_pooled(exhibit) if self._is_pooled else self._draw_singly(exhibit)
        if exhibit.svg:
            exhibit.note = (
                "An arrow's width is the chance that the floor passes that way. Blue is more often than the two "
                "parties' amounts of talk would explain, red is less often, and grey is within an adjusted "
                f"residual of 1.96. Chances under 8% are not drawn.{what_is_drawn}"
            )
        return exhibit

    def _draw_pooled(self, exhibit: Exhibit) -> str:
        """Draw one network for the study. The result is a sentence on what is left out, if anything is."""
        table = self._run(exhibit, "transitions", per="role")
        busiest = table.groupby("source")["count"].sum().nlargest(_MOST_LABELS).index
        drawn = table[table["source"].isin(busiest) & table["target"].isin(busiest)]
        exhibit.data = table
        exhibit.svg = charts.network_and_residuals(drawn) if len(drawn) else None
        return f" The {_MOST_LABELS} most active are drawn." if len(drawn) < len(table) else ""

    def _draw_singly(self, exhibit: Exhibit) -> str:
        """Draw a network for each of the first recordings. The result is a sentence that says so."""
        tables = {}
        for recording in self._recordings[:_MOST_NETWORKS]:
            table = self._run(exhibit, "transitions", per="member", recording=recording.name)
            if len(table):
                tables[recording.name] = table
        exhibit.svg = charts.networks(tables) if tables else None
        exhibit.queries = exhibit.queries[:1]
        return (
            f" Not every recording has roles to pool by, so {len(tables)} of {len(self._recordings)} are drawn singly."
        )

    def talk_share(self) -> Exhibit:
        exhibit = Exhibit("Talk share", note="The source has no durations.")
        table = self._run(exhibit, "talk-share", per="member").dropna(subset=["share", "label"])
        if len(table):
            panels = {"Share of the team's speech": table.assign(value=table["share"])}
            exhibit.svg = charts.strips(panels, percent=True)
            exhibit.note = "A dot for each member of each recording, and a bar at the median."
        return exhibit

    def ways_of_speaking(self) -> Exhibit:
        exhibit = Exhibit("Ways of taking the floor")
        minutes = {recording.name: recording.duration_s / 60 for recording in self._recordings}
        panels = {}
        why_absent = ""
        for name, title in _WAYS_OF_SPEAKING.items():
            table = self._run(exhibit, name, per="member")
            if "count" in table:
                values = table["count"].astype(float) / table["recording"].map(minutes)
            else:
                values = table["median_s"]
            if values.notna().any():
                panels[title] = table.assign(value=values).dropna(subset="label")
            else:
                why_absent += f" No {spaced(name).replace('-', ' ')}: {table['reason'].iloc[0]}."
        if panels:
            exhibit.svg = charts.strips(panels)
            exhibit.note = "A negative latency is a start before the other has finished."
        exhibit.note += why_absent
        return exhibit

    def voices(self, behavior_names: dict[str, str]) -> Exhibit:
        exhibit = Exhibit("Voice", note="There are no voice features.")
        table = self._run(exhibit, "behavior-profile", per="member").dropna(subset=["behavior", "label"])
        if len(table):
            windows = table.pivot_table(values="windows", index="label", columns="behavior", aggfunc="sum")
            windows = windows[[name for name in CLASSES if name in windows]].astype(float)
            shares = windows.div(windows.sum(axis=1), axis=0)
            exhibit.svg = charts.shares(shares.rename(columns=behavior_names))
            exhibit.note = (
                "The share of speaking windows in each class. Loudness, clarity (harmonics-to-noise ratio) and "
                "brightness (alpha ratio) are each set against the speaker's median in that recording. "
                "This describes sound, not feeling."
            )
        return exhibit

    def _run(self, exhibit: Exhibit, name: str, **parameters: Any) -> pd.DataFrame:
        """A pattern's rows, with a `label` where they are about members. Its Cypher is added to the exhibit."""
        exhibit.queries.append(browser_query(name, self._study, **parameters))
        table = pattern(self._db, name, study=self._study, **parameters).drop(columns="simulated", errors="ignore")
        return table.assign(label=self._labels(table)) if "role" in table else table

    def _labels(self, table: pd.DataFrame) -> pd.Series:
        """The lane of a chart in which each row is drawn, or null if in none."""
        labels = table["role"].fillna(table["member"])
        if not self._is_pooled:
            return labels.where(labels.isna(), "all members")
        commonest = labels.value_counts().index[:_MOST_LABELS]
        return labels.where(labels.isin(commonest))


def _can_be_pooled(recordings: list[Recording]) -> bool:
    """Members can be pooled over recordings by role, or by name where the same few people recur."""
    names = {member["role"] or member["name"] for recording in recordings for member in recording.members}
    all_have_roles = all(any(member["role"] for member in recording.members) for recording in recordings)
    return len(recordings) == 1 or len(names) <= _MOST_LABELS or all_have_roles
