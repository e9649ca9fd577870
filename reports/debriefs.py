"""A recording's debrief."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from teamdb.files import file_name
from teamdb.options import listed
from teamdb.reports import charts
from teamdb.reports.findings import findings
from teamdb.reports.pages import write_page
from teamdb.reports.words import member_label, spaced
from teamdb.store.catalog import find_study
from teamdb.store.database import Database, Row
from teamdb.store.timelines import recordings

_OFFSETS = range(-3, 3)
_MOST_SUGGESTIONS, _MOST_QUOTES = 6, 6


def debrief(
    db: Database,
    recording: str,
    out: str | Path | None = None,
    *,
    target: str | Sequence[str] | None = None,
    toward: str | Sequence[str] | None = None,
    model: str | None = None,
    study: str | None = None,
) -> Path:
    """Write the debrief as one self-contained HTML file, and return its path.

    It shows the suggestions that `explain` last stored, and runs `explain` where there are none or `toward` is given.
    Without a model that has skill, it has the descriptive parts alone.
    """
    targets = listed(target)
    found = find_study(db, study, recording=recording, target=next(iter(targets), None))
    (described,) = recordings(db, found.name, [recording])
    members = db.read("graph/members", study=found.name, recording=recording)
    utterances = db.read("graph/utterances", study=found.name, recording=recording)
    measure = "speech_s" if any(member["speech_s"] for member in members) else "utterances"
    total = sum(member[measure] for member in members) or 1
    for member in members:
        member |= {"label": member_label(member["name"], member["role"]), "share": member[measure] / total}

    results = findings(db, found, recording, targets, listed(toward), model)
    moments: list[Row] = []
    for finding in results:
        strongest = sorted(finding.suggestions, key=lambda row: -abs(row["after"] - row["before"]))[:_MOST_SUGGESTIONS]
        finding.suggestions = sorted(strongest, key=lambda row: row["t"])
        for suggestion in finding.suggestions:
            moments.append(suggestion)
            suggestion |= {"number": len(moments), **_evidence(db, found.name, suggestion, members)}
            until_s = suggestion["start_s"] + described.window_s
            heard = [u for u in utterances if u["text"] and u["start_s"] < until_s]
            suggestion["quotes"] = [u for u in heard if u["end_s"] >= until_s - 2 * described.window_s][-_MOST_QUOTES:]
    segments = [[row for row in finding.predictions if row["scope"] == "segment"] for finding in results]
    return write_page(
        "debrief.html",
        Path(out or f"{file_name(recording)}-debrief.html"),
        study=found,
        recording=described,
        members=members,
        labels={member["name"]: member["label"] for member in members},
        timed=measure == "speech_s",
        timeline=charts.timeline(members, utterances, moments, described.window_s, described.duration_s),
        findings=[
            (finding, rows, rows and charts.ratings(finding.model.target, rows, described.duration_s))
            for finding, rows in zip(results, segments, strict=True)
        ],
    )


def _evidence(db: Database, study: str, suggestion: Row, members: list[Row]) -> dict[str, Any]:
    """The moment beside its example. The other team appears by role alone."""
    others = db.read("graph/members", study=study, recording=suggestion["evidence_recording"])
    stand_ins = [f"member {number}" for number in range(1, len(others) + 1)]
    sides = {
        "This team": _lanes(members, [member["name"] for member in members], suggestion["t"], suggestion["member"]),
        "The other team": _lanes(others, stand_ins, suggestion["evidence_t"], suggestion["evidence_member"]),
    }
    return {"figure": charts.comparison(sides, _OFFSETS)}


def _lanes(members: list[Row], names: list[str], t: int, changed: str) -> list[Row]:
    """Lanes are labelled by role, and by `names` where there is none."""
    lanes = [
        {
            "label": spaced(member["role"]) if member["role"] else name,
            "changed": member["name"] == changed,
            "states": {at: t + at in member["speaking"] for at in _OFFSETS if t + at in member["present"]},
        }
        for member, name in zip(members, names, strict=True)
    ]
    return [lane for lane in lanes if lane["states"]]
