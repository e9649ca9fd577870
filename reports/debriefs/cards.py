"""What stands with a moment on the page: its transcript, its sound, its pin, and its graph beside the example's."""

import base64
from collections.abc import Callable, Sequence
from typing import Any

from teamdb.reports.debriefs import charts
from teamdb.reports.debriefs.cast import Cast, read_members
from teamdb.reports.debriefs.moments import Moment
from teamdb.store.database import Database, Row

# From spans in seconds, in order, to their sound as MP3.
Audio = Callable[[list[tuple[float, float]]], list[bytes]]

_OFFSETS = range(-3, 3)
_LEAD_S, _TRAIL_S, _LONGEST_S, _MOST_LINES = 15, 8, 60, 8
# Pins that are closer than this share of the recording go in different rows.
_PIN_WIDTH = 0.1


def cards(
    db: Database,
    study: str,
    moments: Sequence[Moment],
    cast: Cast,
    duration_s: float,
    *,
    quotes: bool,
    audio: Audio | None,
) -> list[dict[str, Any]]:
    """The moments, numbered in order of time. Each keeps its `priority`."""
    ordered = sorted(enumerate(moments), key=lambda item: item[1].start_s)
    spans = [(max(m.start_s - _LEAD_S, 0), min(m.end_s + _TRAIL_S, m.start_s + _LONGEST_S)) for _, m in ordered]
    sounds = audio(spans) if audio else [b""] * len(spans)
    made: list[dict[str, Any]] = []
    for (priority, moment), span, sound in zip(ordered, spans, sounds, strict=True):
        x = min(moment.start_s / max(duration_s, 1), 1)
        taken = {card["row"] for card in made if x - card["x"] < _PIN_WIDTH}
        made.append(
            vars(moment)
            | {"number": len(made) + 1, "priority": priority, "x": x, "row": min(set(range(len(taken) + 1)) - taken)}
            | {"lines": _lines(moment, span, cast, quotes), "sound": base64.b64encode(sound).decode()}
            | {"graphs": _graphs(db, study, moment.suggestion, cast) if moment.suggestion else {}}
        )
    return made


def _lines(moment: Moment, span: tuple[float, float], cast: Cast, quotes: bool) -> list[Row]:
    heard = [u for u in cast.utterances if u["start_s"] < span[1] and u["end_s"] >= span[0]]
    before = sum(u["start_s"] < moment.start_s for u in heard)
    return [
        u
        | {"who": cast.short(u["member"]), "text": u["text"] if quotes else None}
        | {"within": u["start_s"] <= moment.end_s and u["end_s"] >= moment.start_s}
        for u in heard[max(before - 2, 0) :][:_MOST_LINES]
    ]


def _graphs(db: Database, study: str, suggestion: Row, cast: Cast) -> dict[str, Any]:
    others = read_members(db, study, suggestion["evidence_recording"], anonymous=True)
    sides = {
        "This team": _lanes(cast.members, suggestion["t"], suggestion["member"]),
        "The other team": _lanes(others, suggestion["evidence_t"], suggestion["evidence_member"]),
    }
    of_voice = suggestion["change"] == "voice"
    return {title: charts.expanded_graph(lanes, _OFFSETS, of_voice=of_voice) for title, lanes in sides.items()}


def _lanes(members: list[Row], t: int, changed: str) -> list[Row]:
    lanes = [
        {
            "label": member["label"],
            "changed": member["name"] == changed,
            "states": {at: t + at in member["speaking"] for at in _OFFSETS if t + at in member["present"]},
        }
        for member in members
    ]
    return [lane for lane in lanes if lane["states"]]
