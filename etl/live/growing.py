"""A recording that is built as its utterances come in.

Only its tail is built and stored again: the windows from the earliest one that a new line touches, with the few
utterances before them that their features, turns and links look back on. So a step costs the same in any hour.
"""

from bisect import bisect_left, insort
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from teamdb.errors import InputError, TeamdbError
from teamdb.etl.build.graph import build
from teamdb.etl.build.layout import lay_out
from teamdb.etl.checks import soundness
from teamdb.etl.features.timing import BRIEF_MS
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.source import table
from teamdb.features import Feature
from teamdb.store.database import Database, Transaction
from teamdb.store.reading.catalog import Study
from teamdb.store.writing import checksums, edits, recordings
from teamdb.store.writing.checksums import Checksums, Nodes
from teamdb.store.writing.recordings import KINDS, Ids, RecordingGraph
from teamdb.store.writing.stored import read_stored

Row = dict[str, Any]

_WORDS = Feature("words", "words")


def _order(row: Row) -> tuple[float, float, str]:
    return row["start_ms"], row["end_ms"], row["member"]


class GrowingRecording:
    """With `db`, each step is stored, over the recording that has `digest`. `roster` is its rows of a members sheet."""

    def __init__(self, db: Database | None, study: Study, name: str, digest: str | None) -> None:
        self._db, self._study, self._name = db, study, name
        self.roster: pd.DataFrame | None = None
        self._window_ms = round(study.window_s * 1000)
        self._heard: list[Row] = []
        self._unattributed: list[Row] = []
        self._names: set[str] = set()
        self._has_text, self._longest_ms = False, 0.0
        self._closed = self.changed_from = 0
        self._ids: Ids = {}
        self._node: dict[str, Any] = {"digest": digest}
        self._written: Nodes = {}
        self._checksums = Checksums({}, {})
        # For each stored node, its window or its first utterance's start.
        self._places: dict[str, list[float]] = {}

    def hear(self, row: Row) -> None:
        if not row["member"]:
            self._unattributed.append(row)
            return
        insort(self._heard, row, key=_order)
        # A newcomer counts as present from the start, as in a whole load, and the first words give all states a count.
        changes_all = row["member"] not in self._names | self._listed() or (bool(row["text"]) and not self._has_text)
        self.changed_from = 0 if changes_all else min(self.changed_from, int(row["start_ms"] // self._window_ms))
        self._names.add(row["member"])
        self._has_text |= bool(row["text"])
        self._longest_ms = max(self._longest_ms, row["end_ms"] - row["start_ms"])

    def closing(self, now_ms: float) -> range:
        """The windows that have passed by now. None closes until someone has spoken."""
        passed = min(int(now_ms // self._window_ms), soundness.MAX_WINDOWS) if self._heard else 0
        first, self._closed = self._closed, max(self._closed, passed)
        return range(first, passed)

    def tail(self, closed: int, since: int) -> RecordingGraph:
        """The graph once `closed` windows have passed. It is right from the window `since` and from `changed_from`."""
        first = max(min(since, self.changed_from) - 1, 0)
        rows = self._heard[self._context(first) :]
        start_ms = min(first * self._window_ms, rows[0]["start_ms"])
        spans = table([{"start_ms": start_ms, "end_ms": max(closed * self._window_ms, rows[-1]["start_ms"] + 1)}], "")
        graph = self._built(rows, spans)
        count = bisect_left(graph.states, closed, key=lambda state: state["t"])
        states, features = graph.states[:count], graph.features
        if self._has_text and _WORDS not in features:
            states, features = [state | {"words": 0} for state in states], [*features, _WORDS]
        broadcast, identity = ([pair for pair in own if pair[1] < count] for own in (graph.broadcast, graph.identity))
        properties = graph.properties | {"windows": closed, "duration_s": closed * self._study.window_s, "live": True}
        return replace(
            graph, properties=properties, features=features, states=states, broadcast=broadcast, identity=identity
        )

    def whole(self, rows: list[Row] | None) -> RecordingGraph:
        """The finished recording of these rows, or else of those that were heard, as a load would build it."""
        rows = self._heard + self._unattributed if rows is None else rows
        self._names = {row["member"] for row in rows} - {""}
        if not self._names:
            raise TeamdbError("No utterance with a speaker came in, so nothing was stored.")
        return self._built(rows)

    def _listed(self) -> set[str]:
        return set() if self.roster is None else set(self.roster["member"].tolist())

    def _built(self, rows: list[Row], spans: pd.DataFrame | None = None) -> RecordingGraph:
        blank = {"role": "", "team": "", "person": "", "leader": False}
        others = table([{"member": name, **blank} for name in sorted(self._names - self._listed())], "")
        tables = {"utterances": pd.DataFrame(rows), "spans": spans}
        tables["members"] = pd.concat([part for part in (self.roster, others) if part is not None and len(part)])
        reading = Reading(Path())
        given = {kind: own for kind, own in tables.items() if own is not None}
        if (layout := lay_out(self._name, given, self._study.window_s, reading)) is None:
            raise InputError(reading.problems)
        return build(layout)

    def store(self, graph: RecordingGraph) -> None:
        """Replace what has changed with `graph`, which is the latest `tail`."""
        changed_from, self.changed_from = self.changed_from, graph.properties["windows"]
        if self._db is None:
            return
        places = {kind: [node["start_s"] for node in getattr(graph, kind)] for kind in KINDS}
        if not changed_from:
            self._places = places
            self.replace(graph)
            return
        from_s = changed_from * self._window_ms / 1000
        kept, known = ({kind: bisect_left(own[kind], from_s) for kind in KINDS} for own in (self._places, places))
        # The turn that was under way may go on.
        kept["turns"], known["turns"] = max(kept["turns"] - 1, 0), max(known["turns"] - 1, 0)
        earlier = {kind: self._ids[kind][kept[kind] - known[kind] : kept[kind]] for kind in KINDS}
        node = graph.node()
        node |= {name: list(dict.fromkeys(self._node[name] + node[name])) for name in ("shows", "teamdb_properties")}
        in_tail = checksums.nodes_of(graph)
        cut = {"recording": self._written["recording"]} | {kind: self._written[kind][kept[kind] :] for kind in KINDS}
        added = {"recording": checksums.recording_nodes(node)}
        for kind in KINDS:
            added[kind] = [replace(new, key=key) for key, new in enumerate(in_tail[kind][known[kind] :], kept[kind])]
        after = self._checksums.with_tail(cut, added)
        node[checksums.PROPERTY] = after.to_text()

        def work(transaction: Transaction) -> Ids:
            gone = [node_id for kind in KINDS for node_id in self._ids[kind][kept[kind] :]]
            tail = read_stored(transaction.run, self._study.name, self._name, gone)
            if tail is None or not edits.is_as_written(tail, cut):
                raise self._changed()
            where = {"study": self._study.name, "recording": self._name, "digest": self._node["digest"]}
            context = [node_id for own in earlier.values() for node_id in own]
            if not transaction.run("load/cut-timeline", **where, properties=node, gone=gone, kept=context):
                raise self._changed()
            return recordings.write_timeline(transaction, self._study, graph, earlier, kept, with_ids=True)

        ids = self._db.write(work)
        self._node, self._checksums = node, after
        self._written["recording"] = added["recording"]
        for kind in KINDS:
            self._written[kind][kept[kind] :] = added[kind]
            self._ids[kind][kept[kind] :], self._places[kind][kept[kind] :] = ids[kind], places[kind][known[kind] :]

    def replace(self, graph: RecordingGraph) -> None:
        """Store the whole of `graph`, unless that would lose what someone else has stored in the meantime."""
        if self._db is None:
            return
        now = read_stored(self._db.read, self._study.name, self._name)
        if now and (now.properties.get("digest") != self._node["digest"] or edits.undone(now, graph)):
            raise self._changed()
        self._ids, self._node = recordings.write(self._db, self._study, graph, with_ids=True), graph.node()
        self._written = checksums.nodes_of(graph)
        self._checksums = Checksums.of(self._written)

    def _changed(self) -> TeamdbError:
        return TeamdbError(
            f"Another command has changed {self._name}, so it is no longer followed. Its changes were left alone."
        )

    def _context(self, window: int) -> int:
        """The position of the first utterance that the windows from this one on depend upon."""
        edge_ms, heard = window * self._window_ms, self._heard
        at = max(bisect_left(heard, edge_ms, key=lambda row: row["start_ms"]) - 1, 0)
        # A quick reply looks back this far for the speech that it follows.
        reach_ms = min(edge_ms - BRIEF_MS, heard[at]["end_ms"])
        earliest = bisect_left(heard, reach_ms - self._longest_ms, key=lambda row: row["start_ms"])
        at = earliest + int(np.argmax([row["end_ms"] >= reach_ms for row in heard[earliest : at + 1]]))
        # One whole turn more gives the first turn that is written its link from the one before.
        for _ in range(2):
            at = max(at - 1, 0)
            while at and heard[at - 1]["member"] == heard[at]["member"]:
                at -= 1
        return at
