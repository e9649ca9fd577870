"""A recording that is built as its utterances come in.

Only its tail is built and stored again: the windows from the earliest one that a new line touches, with the few
utterances before them that their features, turns and links look back on. So a step costs the same in any hour.
"""

from bisect import bisect_left, insort
from dataclasses import replace
from operator import itemgetter
from pathlib import Path

import pandas as pd

from teamdb.errors import InputError, TeamdbError
from teamdb.etl.build.graph import build
from teamdb.etl.build.layout import Layout, lay_out
from teamdb.etl.checks import soundness
from teamdb.etl.features.timing import BRIEF_MS
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.source import Row, Tables, table
from teamdb.etl.live.storing import StoredCopy
from teamdb.features import GROUPS, Feature, InSilence
from teamdb.store.database import Database
from teamdb.store.graph import RecordingGraph
from teamdb.store.reading.catalog import Study

_START = itemgetter("start_ms")
_ORDER = itemgetter("start_ms", "end_ms", "member")


class GrowingRecording:
    """With `db`, each step is stored, over the recording that has `digest`.

    `roster` is its rows of a members sheet, and `changed_from` the first window that is not stored as it now is.
    """

    def __init__(self, db: Database | None, study: Study, name: str, digest: str | None) -> None:
        self.roster: pd.DataFrame | None = None
        self.changed_from = 0
        self._name = name
        self._window_s = study.window_s
        self._window_ms = round(study.window_s * 1000)
        self._copy = StoredCopy(db, study, name, digest) if db else None
        self._heard: list[Row] = []
        self._unattributed: list[Row] = []
        self._speakers: set[str] = set()
        self._features: list[Feature] = []
        self._longest_ms = 0.0
        self._closed = 0

    def hear(self, row: Row) -> None:
        if not row["member"]:
            self._unattributed.append(row)
            return
        insort(self._heard, row, key=_ORDER)
        if row["member"] in self._speakers | self._listed():
            self.changed_from = min(self.changed_from, int(row["start_ms"] // self._window_ms))
        else:
            # A newcomer counts as present from the start, as in a whole load.
            self.changed_from = 0
        self._speakers.add(row["member"])
        self._longest_ms = max(self._longest_ms, row["end_ms"] - row["start_ms"])

    def closing(self, now_ms: float) -> range:
        """The windows that have passed by now. None closes until someone has spoken."""
        passed = min(int(now_ms // self._window_ms), soundness.MAX_WINDOWS) if self._heard else 0
        windows = range(self._closed, passed)
        self._closed = max(self._closed, passed)
        return windows

    def tail(self, closed: int, since: int) -> RecordingGraph:
        """The graph once `closed` windows have passed. It is right from the window `since` and from `changed_from`."""
        graph = self._built_from(min(since, self.changed_from), closed)
        if self.changed_from and not set(graph.features) <= set(self._features):
            # The first words, say, give every earlier state a count too.
            self.changed_from = 0
            graph = self._built_from(0, closed)
        self._features += [feature for feature in graph.features if feature not in self._features]

        state_count = bisect_left(graph.states, closed, key=itemgetter("t"))
        states = graph.states[:state_count]
        # A feature with no source in this tail is still the recording's.
        lacking = [feature for feature in self._features if feature not in graph.features]
        if zeros := {feature.name: 0 for feature in lacking if GROUPS[feature.group].in_silence is InSilence.ZERO}:
            states = [state | zeros for state in states]
        return replace(
            graph,
            properties=graph.properties | {"windows": closed, "duration_s": closed * self._window_s, "live": True},
            features=[*graph.features, *lacking],
            states=states,
            broadcast=[edge for edge in graph.broadcast if edge[1] < state_count],
            identity=[edge for edge in graph.identity if edge[1] < state_count],
        )

    def whole(self, rows: list[Row] | None) -> RecordingGraph:
        """The finished recording of these rows, or else of those that were heard, as a load would build it."""
        if rows is None:
            rows = self._heard + self._unattributed
        self._speakers = {row["member"] for row in rows} - {""}
        if not self._speakers:
            raise TeamdbError("No utterance with a speaker came in, so nothing was stored.")
        return build(self._laid_out({"utterances": pd.DataFrame(rows)}))

    def store(self, tail: RecordingGraph) -> None:
        """Replace what has changed with the latest `tail`."""
        if self._copy and self.changed_from:
            self._copy.replace_from(self.changed_from * self._window_ms / 1000, tail)
        elif self._copy:
            self._copy.replace_all(tail)
        self.changed_from = tail.properties["windows"]

    def replace(self, graph: RecordingGraph) -> None:
        """Store the whole of `graph`, unless that would lose what someone else has stored in the meantime."""
        if self._copy:
            self._copy.replace_all(graph)

    def _listed(self) -> set[str]:
        return set() if self.roster is None else set(self.roster["member"].tolist())

    def _built_from(self, window: int, closed: int) -> RecordingGraph:
        """A graph that is right from this window on. It starts a window earlier, for the IDENTITY edges into it."""
        first = max(window - 1, 0)
        rows = self._heard[self._context_start(first) :]
        observed = {
            "start_ms": min(first * self._window_ms, rows[0]["start_ms"]),
            "end_ms": max(closed * self._window_ms, rows[-1]["start_ms"] + 1),
        }
        return build(self._laid_out({"utterances": pd.DataFrame(rows), "spans": table([observed], "")}), live=True)

    def _laid_out(self, tables: Tables) -> Layout:
        """Everyone who has spoken is a member, even if not within these utterances."""
        undescribed = {"role": "", "team": "", "person": "", "leader": False}
        unlisted = table([{"member": name, **undescribed} for name in sorted(self._speakers - self._listed())], "")
        members = pd.concat([part for part in (self.roster, unlisted) if part is not None and len(part)])
        reading = Reading(Path())
        layout = lay_out(self._name, {**tables, "members": members}, self._window_s, reading)
        if layout is None:
            raise InputError(reading.problems)
        return layout

    def _context_start(self, window: int) -> int:
        """The position of the first utterance that the windows from this one on depend upon."""
        edge_ms = window * self._window_ms
        last_before = max(bisect_left(self._heard, edge_ms, key=_START) - 1, 0)
        # A quick reply looks back this far for the speech that it follows.
        reach_ms = min(edge_ms - BRIEF_MS, self._heard[last_before]["end_ms"])
        position = bisect_left(self._heard, reach_ms - self._longest_ms, key=_START)
        while self._heard[position]["end_ms"] < reach_ms:
            position += 1
        # One whole turn more gives the first turn that is written its link from the one before.
        return self._turn_before(self._turn_before(position))

    def _turn_before(self, position: int) -> int:
        """Where the turn begins that holds the utterance before this position."""
        position = max(position - 1, 0)
        while position and self._heard[position - 1]["member"] == self._heard[position]["member"]:
            position -= 1
        return position
