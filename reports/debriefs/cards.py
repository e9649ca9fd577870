"""What stands with a moment on the page: its transcript, its sound, its pin, and its graph beside the example's."""

import base64
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

from teamdb.reports.debriefs import charts
from teamdb.reports.debriefs.cast import Cast, read_members
from teamdb.reports.debriefs.moments import LONGEST_SHOWN_S, Moment
from teamdb.store.database import Database, Row

# From spans in seconds, in order, to their sound as MP3.
Audio = Callable[[list[tuple[float, float]]], list[bytes]]

# The windows around a suggestion that its graphs show.
_OFFSETS = range(-3, 3)
# An excerpt starts this long before its moment, and ends this long after it.
_LEAD_S = 15
_TRAIL_S = 8
_MOST_LINES = 8
_LINES_BEFORE = 2
# Pins that are closer than this share of the recording go on different levels.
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
    """The moments, numbered in order of time. Each keeps its `priority`, and has a pin at `x` on the level `row`."""
    priorities = sorted(range(len(moments)), key=lambda priority: moments[priority].start_s)
    spans = [_excerpt_span(moments[priority]) for priority in priorities]
    sounds = audio(spans) if audio else [b""] * len(spans)
    made: list[dict[str, Any]] = []
    for priority, span, sound in zip(priorities, spans, sounds, strict=True):
        moment = moments[priority]
        x = min(moment.start_s / max(duration_s, 1), 1)
        card = {
            **vars(moment),
            "number": len(made) + 1,
            "priority": priority,
            "x": x,
            "row": _free_level(x, made),
            "lines": _lines(moment, span, cast, quotes),
            "sound": base64.b64encode(sound).decode(),
            "graphs": _graphs(db, study, moment.suggestion, cast) if moment.suggestion else {},
        }
        made.append(card)
    return made


def _excerpt_span(moment: Moment) -> tuple[float, float]:
    start_s = max(moment.start_s - _LEAD_S, 0)
    end_s = min(moment.end_s + _TRAIL_S, moment.start_s + LONGEST_SHOWN_S)
    return start_s, end_s


def _free_level(x: float, earlier_cards: list[dict[str, Any]]) -> int:
    taken = {card["row"] for card in earlier_cards if x - card["x"] < _PIN_WIDTH}
    return next(level for level in count() if level not in taken)


def _lines(moment: Moment, span: tuple[float, float], cast: Cast, quotes: bool) -> list[Row]:
    start_s, end_s = span
    heard = [line for line in cast.utterances if line["start_s"] < end_s and line["end_s"] >= start_s]
    lines_before = sum(line["start_s"] < moment.start_s for line in heard)
    first = max(lines_before - _LINES_BEFORE, 0)
    return [
        {
            **line,
            "who": cast.short(line["member"]),
            "text": line["text"] if quotes else None,
            "within": line["start_s"] <= moment.end_s and line["end_s"] >= moment.start_s,
        }
        for line in heard[first : first + _MOST_LINES]
    ]


def _graphs(db: Database, study: str, suggestion: Row, cast: Cast) -> dict[str, Any]:
    others = read_members(db, study, suggestion["evidence_recording"], anonymous=True)
    sides = {
        "This team": _lanes(cast.members, suggestion["t"], suggestion["member"]),
        "The other team": _lanes(others, suggestion["evidence_t"], suggestion["evidence_member"]),
    }
    of_voice = suggestion["change"] == "voice"
    return {title: charts.expanded_graph(lanes, _OFFSETS, of_voice=of_voice) for title, lanes in sides.items()}


def _lanes(members: list[Row], t: int, changed_member: str) -> list[Row]:
    """A lane for each member who is present around the window `t`."""
    lanes = []
    for member in members:
        states = {offset: t + offset in member["speaking"] for offset in _OFFSETS if t + offset in member["present"]}
        if states:
            lanes.append({"label": member["label"], "changed": member["name"] == changed_member, "states": states})
    return lanes
