"""What the talk itself shows, with no model: moments to discuss, and what went well."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, zip_longest
from typing import Any

from teamdb.patterns import pattern
from teamdb.reports.debriefs.cast import Cast
from teamdb.reports.debriefs.moments import Moment
from teamdb.reports.rendering.words import clock, length, spaced
from teamdb.store.database import Database, Row
from teamdb.store.reading.catalog import Study
from teamdb.store.reading.timelines import Recording

# For each kind of moment, why it may matter and a question.
_PROMPTS = {
    "Unanswered question": (
        "A question with no spoken answer can leave its asker guessing, though a nod or a look may have answered it.",
        "How did that question get settled?",
    ),
    "Long turn": (
        "A long turn can put everyone in the picture, and it can also keep others' questions waiting.",
        "What did the others take from it, and was there anything that they held back?",
    ),
    "Silence": (
        "Silence can be concentration, or it can be people waiting for one another.",
        "What was each of you doing and thinking then?",
    ),
    "Overlap": (
        "Overlap can be eagerness or urgency, and things get missed in it. Timing cannot show which it was.",
        "What needed saying just then, and was all of it heard?",
    ),
    "Quiet member": (
        "Someone who is quiet may be busy or content, or may have something that they found no opening for.",
        "How would the team have heard from them if they had a concern?",
    ),
    "Busiest minute": (
        "Quick turns often mark a decision, a problem or a handover.",
        "What was being worked out here?",
    ),
}


class Observations:
    def __init__(self, db: Database, study: Study, recording: Recording, cast: Cast) -> None:
        self._db, self._study, self._recording, self._cast = db, study, recording, cast

    def moments(self) -> list[Moment]:
        """The most marked moment of each kind, and then the second of each."""
        kinds = (self._questions(), self._turns(), self._silences(), self._overlaps(), self._quiet(), self._busiest())
        return [moment for rank in zip_longest(*map(list, kinds)) for moment in rank if moment]

    def went_well(self) -> list[str]:
        """Up to three things that are so, and that a team would want to keep."""
        members, good = self._cast.members, list(self._well_rated())[:1]
        asked = self._rows("unanswered-questions")
        questions, open_ = (sum(row.get(name) or 0 for row in asked) for name in ("questions", "count"))
        if questions >= 3 and open_ <= questions / 4:
            good.append(f"{questions - open_} of {questions} questions got a reply within five seconds.")
        if (loops := sum(row["count"] for row in self._rows("closed-loops"))) >= 3:
            good.append(f"In {loops} exchanges, one member spoke, another replied at once, and the first came back.")
        least = min(member["share"] for member in members)
        if len(members) > 1 and least > 0:
            even = f", each for {least:.0%} of the talk or more" if least >= 0.5 / len(members) else ""
            good.append(f"All {len(members)} members were heard{even}.")
        return good[:3]

    def _well_rated(self) -> Iterator[str]:
        for target in (target for target in self._study.targets.values() if target.scale):
            spans: dict[tuple[float, float], list[Any]] = {}
            for rating in self._recording.rated(target):
                spans.setdefault((rating.start_s, rating.end_s), []).append(rating.value)
            sign, (low, high) = (1 if target.better == "high" else -1), target.scale or (0, 0)
            rated: dict[tuple[float, float], Any] = {
                span: target.consensus(values) for span, values in sorted(spans.items())
            }
            best = max(rated, key=lambda span: sign * rated[span], default=None)
            if best and sign * (rated[best] - (low + high) / 2) > 0:
                when = f" from {clock(best[0])} to {clock(best[1])}" * (len(rated) > 1)
                yield f"{spaced(target.name).capitalize()} was rated {rated[best]} on a scale of {low} to {high}{when}."

    def _rows(self, name: str, **parameters: Any) -> list[Row]:
        table = pattern(self._db, name, study=self._study.name, recording=self._recording.name, **parameters)
        # A recording that cannot show a pattern has one row of nulls for it.
        return table.dropna(subset="start_s" if "start_s" in table else "count").to_dict("records")

    def _longest(self, name: str, **parameters: Any) -> list[Row]:
        return sorted(self._rows(name, occurrences=True, **parameters), key=lambda row: row["start_s"] - row["end_s"])

    def _questions(self) -> Iterator[Moment]:
        for row in self._longest("unanswered-questions", within_s=5 if self._cast.timed else 300)[:2]:
            yield _moment(
                "Unanswered question", row, f"{self._cast.called(row['member'])} asked, and no reply was recorded"
            )

    def _turns(self) -> Iterator[Moment]:
        for row in self._longest("monologues", min_s=25)[:2]:
            yield _moment("Long turn", row, f"{self._cast.called(row['member'])} held the floor for {_lasts(row)}")

    def _silences(self) -> Iterator[Moment]:
        for row in self._longest("long-silences", min_s=5)[:2]:
            yield _moment("Silence", row, f"nobody spoke for {_lasts(row)}")

    def _quiet(self) -> Iterator[Moment]:
        for row in self._longest("silent-members")[:1]:
            yield _moment("Quiet member", row, f"{self._cast.called(row['member'])} fell silent for {_lasts(row)}")

    def _overlaps(self) -> Iterator[Moment]:
        for span, count in _fullest_minutes([row["start_s"] for row in self._longest("takeovers")], 2):
            yield _moment("Overlap", span, f"someone came in over a speaker {count} times within a minute")

    def _busiest(self) -> Iterator[Moment]:
        changes = [b["start_s"] for a, b in pairwise(self._cast.utterances) if a["member"] != b["member"]]
        for span, count in _fullest_minutes(changes, 2):
            yield _moment("Busiest minute", span, f"the speaker changed {count} times within a minute")


def _fullest_minutes(times: list[float], least: int) -> Iterator[tuple[Row, int]]:
    for minute, count in Counter(int(time // 60) for time in sorted(times)).most_common(2):
        own = [time for time in times if time // 60 == minute]
        if count >= least:
            yield {"start_s": min(own), "end_s": max(own)}, count


def _lasts(row: Row) -> str:
    return length(row["end_s"] - row["start_s"])


def _moment(topic: str, span: Row, observation: str) -> Moment:
    return Moment(span["start_s"], span["end_s"], observation, *_PROMPTS[topic], topic)
