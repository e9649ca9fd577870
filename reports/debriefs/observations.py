"""What the talk itself shows, with no model: moments to discuss, and what went well."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from teamdb.patterns import pattern
from teamdb.reports.debriefs.cast import Cast
from teamdb.reports.debriefs.moments import Moment, in_turns
from teamdb.reports.rendering.words import clock, length, spaced
from teamdb.store.database import Database, Row
from teamdb.store.reading.catalog import Study
from teamdb.store.reading.timelines import Recording
from teamdb.targets import Target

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
    """What the patterns show in one recording."""

    def __init__(self, db: Database, study: Study, recording: Recording, cast: Cast) -> None:
        self._db = db
        self._study = study
        self._recording = recording
        self._cast = cast

    def moments(self) -> list[Moment]:
        """The most marked moment of each kind, and then the second of each."""
        kinds = (self._questions(), self._turns(), self._silences(), self._overlaps(), self._quiet(), self._busiest())
        return in_turns(kinds)

    def went_well(self) -> list[str]:
        """Up to three things that are so, and that a team would want to keep."""
        praise = (self._well_rated(), self._questions_answered(), self._loops_closed(), self._all_heard())
        return [sentence for sentence in praise if sentence][:3]

    def _well_rated(self) -> str | None:
        """The first target whose best rating is on the better half of its scale."""
        for target in self._study.targets.values():
            ratings = self._rating_by_span(target) if target.scale else {}
            if not (target.scale and ratings):
                continue
            low, high = target.scale
            sign = 1 if target.better == "high" else -1
            (start_s, end_s), best = max(ratings.items(), key=lambda item: sign * item[1])
            if sign * (best - (low + high) / 2) > 0:
                rating = f"was rated {best} on a scale of {low} to {high}"
                if len(ratings) > 1:
                    return f"From {clock(start_s)} to {clock(end_s)}, {spaced(target.name)} {rating}."
                return f"{spaced(target.name).capitalize()} {rating}."
        return None

    def _rating_by_span(self, target: Target) -> dict[tuple[float, float], Any]:
        values_by_span: dict[tuple[float, float], list[Any]] = {}
        for rating in self._recording.rated(target):
            values_by_span.setdefault((rating.start_s, rating.end_s), []).append(rating.value)
        return {span: target.consensus(values) for span, values in sorted(values_by_span.items())}

    def _questions_answered(self) -> str | None:
        rows = self._rows("unanswered-questions")
        asked = sum(row.get("questions") or 0 for row in rows)
        unanswered = sum(row.get("count") or 0 for row in rows)
        if asked < 3 or unanswered > asked / 4:
            return None
        return f"{asked - unanswered} of {asked} questions got a reply within five seconds."

    def _loops_closed(self) -> str | None:
        loops = sum(row["count"] for row in self._rows("closed-loops"))
        if loops < 3:
            return None
        return f"In {loops} exchanges, one member spoke, another replied at once, and the first came back."

    def _all_heard(self) -> str | None:
        size = len(self._cast.members)
        least_share = min(member["share"] for member in self._cast.members)
        if size == 1 or least_share == 0:
            return None
        if least_share < 0.5 / size:
            return f"All {size} members were heard."
        return f"All {size} members were heard, each for {least_share:.0%} of the talk or more."

    def _rows(self, name: str, **parameters: Any) -> list[Row]:
        table = pattern(self._db, name, study=self._study.name, recording=self._recording.name, **parameters)
        # A recording that cannot show a pattern has one row of nulls for it.
        return table.dropna(subset="start_s" if "start_s" in table else "count").to_dict("records")

    def _longest(self, name: str, **parameters: Any) -> list[Row]:
        """A pattern's occurrences, from the longest to the shortest."""
        occurrences = self._rows(name, occurrences=True, **parameters)
        return sorted(occurrences, key=lambda row: row["end_s"] - row["start_s"], reverse=True)

    def _questions(self) -> Iterator[Moment]:
        # People take longer to answer in a chat.
        within_s = 5 if self._cast.timed else 300
        for row in self._longest("unanswered-questions", within_s=within_s)[:2]:
            asker = self._cast.called(row["member"])
            yield _moment("Unanswered question", row, f"{asker} asked, and no reply was recorded")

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
        takeovers_s = [row["start_s"] for row in self._longest("takeovers")]
        for span, count in _fullest_minutes(takeovers_s):
            yield _moment("Overlap", span, f"someone came in over a speaker {count} times within a minute")

    def _busiest(self) -> Iterator[Moment]:
        neighbours = pairwise(self._cast.utterances)
        changes_s = [later["start_s"] for earlier, later in neighbours if earlier["member"] != later["member"]]
        for span, count in _fullest_minutes(changes_s):
            yield _moment("Busiest minute", span, f"the speaker changed {count} times within a minute")


def _fullest_minutes(times_s: list[float]) -> Iterator[tuple[Row, int]]:
    """The two minutes that hold the most of these times, if they hold several, each as a span and a count."""
    by_minute = Counter(int(time_s // 60) for time_s in sorted(times_s))
    for minute, count in by_minute.most_common(2):
        if count > 1:
            within = [time_s for time_s in times_s if time_s // 60 == minute]
            yield {"start_s": min(within), "end_s": max(within)}, count


def _lasts(row: Row) -> str:
    return length(row["end_s"] - row["start_s"])


def _moment(topic: str, span: Row, observation: str) -> Moment:
    return Moment(span["start_s"], span["end_s"], observation, *_PROMPTS[topic], topic)
