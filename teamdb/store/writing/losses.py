"""What would go if a stored recording were replaced. A value that is corrected or added is no loss."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, Any

from teamdb.errors import some
from teamdb.store.graph import Properties, RecordingGraph
from teamdb.store.writing import edits
from teamdb.store.writing.meetings import is_another_meeting
from teamdb.store.writing.stored import Stored, read_stored

if TYPE_CHECKING:
    from teamdb.store.database import Database


def losses(db: Database, study: str, graph: RecordingGraph) -> list[str]:
    """A line for each thing that the stored recording of this name holds, and that `graph` would not."""
    stored = read_stored(db.read, study, graph.name)
    if stored is None:
        return []
    dropped = _ratings(stored, graph) | _roster(stored, graph) | _measures(stored, graph)
    lost = [f"{what}: {some(sorted(set(map(str, names))))}" for what, names in dropped.items() if names]
    utterances = stored.properties_of("utterances")
    if is_another_meeting(utterances, graph.utterances):
        speakers = some(sorted({str(utterance.get("member")) for utterance in utterances}))
        cause = "the file is of another meeting, or lacks most of it"
        lost.insert(0, f"its {len(utterances):,} utterances by {speakers}: {cause}")
    return lost + edits.undone(stored, graph)


def _ratings(stored: Stored, graph: RecordingGraph) -> dict[str, list[Any]]:
    """A rating that goes is named by its target or rater, if all of theirs go."""
    targets = {rating.get("target") for rating in graph.ratings}
    raters = {rating.get("rater") for rating in graph.ratings}
    spans: dict[tuple[str, str | None], set[str]] = defaultdict(set)
    for rating in graph.ratings:
        # A rating that named no rater is kept by that of any rater.
        for rater in (rating.get("rater"), None):
            spans[rating["target"], rater] |= _span_names(rating, graph.properties)
    lost = defaultdict(list)
    for rating in stored.properties_of("ratings"):
        target = str(rating.get("target"))
        rater = rating.get("rater") and str(rating["rater"])
        if spans[target, rater] & _span_names(rating, stored.properties):
            continue
        if target not in targets:
            lost["its ratings of"].append(target)
        elif rater and rater not in raters:
            lost["its ratings by"].append(rater)
        else:
            by = f" by {rater}" if rater else ""
            lost["its ratings"].append(f"{target}{by} {min(_span_names(rating, stored.properties))}")
    return lost


def _span_names(rating: Properties, recording: Properties) -> set[str]:
    """A span that runs to the recording's end is still the same one when the transcript grows."""
    if rating.get("whole"):
        return {"for the whole recording"}
    start_s = rating.get("start_s")
    end_s = rating.get("end_s")
    ends = [f"{end_s} s", "the end"] if end_s == recording.get("duration_s") else [f"{end_s} s"]
    return {f"from {start_s} to {end}" for end in ends}


def _roster(stored: Stored, graph: RecordingGraph) -> dict[str, list[Any]]:
    before = {str(member.get("name")): member for member in stored.properties_of("members")}
    after = {member["name"]: member for member in graph.members}
    lost: dict[str, list[Any]] = {f"the {field} of": _losing(field, before, after) for field in ("role", "person")}
    old_leaders = {name for name, member in before.items() if member.get("leader")}
    new_leaders = {name for name, member in after.items() if member.get("leader")}
    if len(new_leaders) < len(old_leaders):
        lost["its leader"] = list(old_leaders - new_leaders)
    if "team" in stored.properties and "team" not in graph.properties:
        lost["its team"] = [stored.properties["team"]]
    if stored.properties.get("presence_given") and not graph.properties["presence_given"]:
        lost["the members' columns"] = ["joined", "left"]
    return lost


def _losing(field: str, before: dict[str, Properties], after: dict[str, Properties]) -> list[str]:
    """The members who would no longer have this property."""
    had_it = {name for name, member in before.items() if field in member}
    have_it = {name for name, member in after.items() if field in member}
    leavers = had_it - after.keys()
    newcomers = have_it - before.keys()
    # Someone whose name is respelled leaves the roster, and comes back as a newcomer.
    respelled = leavers if len(leavers) <= len(newcomers) else set()
    return list(had_it - have_it - respelled)


def _measures(stored: Stored, graph: RecordingGraph) -> dict[str, list[Any]]:
    features = {feature.name for feature in stored.features if feature.group != "role"}
    columns = set().union(*stored.properties_of("utterances")) - set().union(*graph.utterances)
    if "durations" in stored.properties.get("shows", ()) and "durations" not in graph.properties["shows"]:
        columns.add("end")
    return {
        "its features": list(features - {feature.name for feature in graph.features}),
        "its utterances' columns": list(columns),
    }
