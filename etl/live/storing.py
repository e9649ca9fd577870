"""Keeping the stored copy of a growing recording up to date, by replacing only its tail."""

from bisect import bisect_left
from dataclasses import replace
from functools import partial

from teamdb.errors import TeamdbError
from teamdb.store.database import Database, Transaction
from teamdb.store.graph import CHECKSUMS, Properties, RecordingGraph
from teamdb.store.reading.catalog import Study
from teamdb.store.writing import checksums, edits, recordings
from teamdb.store.writing.checksums import Checksums, Nodes
from teamdb.store.writing.recordings import KINDS, Ids
from teamdb.store.writing.stored import read_stored

# For each kind of node, a number of nodes from the first on.
_Counts = dict[str, int]
# For each kind of node, when each one starts.
_Starts = dict[str, list[float]]


class StoredCopy:
    """What was last written of a recording. Nothing is written over what another command has stored meanwhile."""

    def __init__(self, db: Database, study: Study, name: str, digest: str | None) -> None:
        """`digest` is that of the recording that is stored under this name now, if any."""
        self._db = db
        self._study = study
        self._name = name
        self._node: Properties = {"digest": digest}
        self._ids: Ids = {}
        self._written: Nodes = {}
        self._checksums = Checksums({}, {})
        self._starts_s: _Starts = {}

    def replace_all(self, graph: RecordingGraph) -> None:
        stored = read_stored(self._db.read, self._study.name, self._name)
        if stored and (stored.properties.get("digest") != self._node["digest"] or edits.undone(stored, graph)):
            raise self._changed()
        self._ids = recordings.write(self._db, self._study, graph, with_ids=True)
        self._node = graph.node()
        self._written = checksums.nodes_of(graph)
        self._checksums = Checksums.of(self._written)
        self._starts_s = _starts_s(graph)

    def replace_from(self, from_s: float, tail: RecordingGraph) -> None:
        """Replace the nodes from this time on. Those of `tail` that are earlier are its context, and stored already."""
        tail_starts_s = _starts_s(tail)
        kept = _counts_before(from_s, self._starts_s)
        context = _counts_before(from_s, tail_starts_s)

        node = tail.node()
        for name in ("shows", "teamdb_properties"):
            node[name] = list(dict.fromkeys(self._node[name] + node[name]))
        cut = {"recording": self._written["recording"]}
        added = {"recording": checksums.recording_nodes(node)}
        in_tail = checksums.nodes_of(tail)
        for kind in KINDS:
            cut[kind] = self._written[kind][kept[kind] :]
            new_nodes = in_tail[kind][context[kind] :]
            added[kind] = [replace(new, key=key) for key, new in enumerate(new_nodes, kept[kind])]
        sums = self._checksums.with_tail(cut, added)
        node[CHECKSUMS] = sums.to_text()

        new_ids = self._db.write(partial(self._write_tail, tail=tail, node=node, cut=cut, kept=kept, context=context))
        self._node = node
        self._checksums = sums
        self._written["recording"] = added["recording"]
        for kind in KINDS:
            self._written[kind][kept[kind] :] = added[kind]
            self._ids[kind][kept[kind] :] = new_ids[kind]
            self._starts_s[kind][kept[kind] :] = tail_starts_s[kind][context[kind] :]

    def _write_tail(
        self,
        transaction: Transaction,
        *,
        tail: RecordingGraph,
        node: Properties,
        cut: Nodes,
        kept: _Counts,
        context: _Counts,
    ) -> Ids:
        cut_ids = [node_id for kind in KINDS for node_id in self._ids[kind][kept[kind] :]]
        context_ids = {kind: self._ids[kind][kept[kind] - context[kind] : kept[kind]] for kind in KINDS}
        stored_tail = read_stored(transaction.run, self._study.name, self._name, cut_ids)
        if stored_tail is None or not edits.is_as_written(stored_tail, cut):
            raise self._changed()
        was_cut = transaction.run(
            "load/cut-timeline",
            study=self._study.name,
            recording=self._name,
            digest=self._node["digest"],
            properties=node,
            gone=cut_ids,
            kept=[node_id for ids in context_ids.values() for node_id in ids],
        )
        if not was_cut:
            raise self._changed()
        return recordings.write_timeline(transaction, self._study, tail, context_ids, kept, with_ids=True)

    def _changed(self) -> TeamdbError:
        return TeamdbError(
            f"Another command has changed {self._name}, so it is no longer followed. Its changes were left alone."
        )


def _starts_s(graph: RecordingGraph) -> _Starts:
    return {kind: [node["start_s"] for node in getattr(graph, kind)] for kind in KINDS}


def _counts_before(time_s: float, starts_s: _Starts) -> _Counts:
    """How many nodes of each kind are settled by this time."""
    counts = {kind: bisect_left(starts_s[kind], time_s) for kind in KINDS}
    # The turn that was under way may go on.
    counts["turns"] = max(counts["turns"] - 1, 0)
    return counts
