"""The moments of a debrief: from a model's suggestions, from patterns, and from the facilitator."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import NamedTuple

from teamdb.errors import TeamdbError
from teamdb.reports.debriefs.cast import Cast
from teamdb.reports.debriefs.findings import Finding, gain
from teamdb.reports.rendering.words import clock, spaced
from teamdb.store.database import Row
from teamdb.targets import Target

_MOST_SUGGESTED = 6
_MOST_ALIKE = 3
# Moments from patterns are added until there are this many in all.
_FILLED_TO = 5
# Of a longer moment, the page marks and quotes only this much.
LONGEST_SHOWN_S = 60
# Moments that are closer than this would be one discussion.
_APART_S = 30


@dataclass(frozen=True)
class Moment:
    """An observation at a time, why it may matter, and an open question. Its time, to the second, names it."""

    start_s: float
    end_s: float
    observation: str
    why: str
    question: str
    topic: str
    suggestion: Row = field(default_factory=dict)
    note: str = ""


class _Wording(NamedTuple):
    """A suggestion in words: what happened here, what someone did in the better team, and what to ask."""

    observation: str
    counterpart_did: str
    question: str


def in_turns(rankings: Iterable[Iterable[Moment]]) -> list[Moment]:
    """The first of each ranking, then the second of each, and so on."""
    return [moment for turn in zip_longest(*rankings) for moment in turn if moment]


def chosen(suggested: Sequence[Moment], noticed: Sequence[Moment]) -> list[Moment]:
    """The moments, with those most worth discussing first."""
    moments: list[Moment] = []
    for offered, limit in ((suggested, _MOST_SUGGESTED), (noticed, _FILLED_TO)):
        for moment in offered:
            if len(moments) < limit and _adds_something(moment, moments):
                moments.append(moment)
    # The first screen has three, and should not say one thing three times.
    if len(moments) > 3 and len({moment.observation for moment in moments[:3]}) == 1:
        fourth = moments.pop(3)
        moments.insert(2, fourth)
    return moments


def _adds_something(moment: Moment, others: Sequence[Moment]) -> bool:
    alike = sum(other.observation == moment.observation for other in others)
    stands_apart = all(abs(moment.start_s - other.start_s) >= _APART_S for other in others)
    return alike < _MOST_ALIKE and stands_apart


def edited(
    moments: list[Moment], keep: Sequence[float], drop: Sequence[float], notes: Mapping[float, str], duration_s: float
) -> list[Moment]:
    """With the facilitator's choices. A note where there is no moment makes one, and none replaces a dropped one."""
    by_second = {int(moment.start_s): moment for moment in moments}
    for start_s in (*keep, *drop):
        if int(start_s) not in by_second:
            times = ", ".join(clock(second) for second in sorted(by_second))
            raise TeamdbError(f"No moment is at {clock(start_s)}. They are at {times}.")
    for start_s, note in notes.items():
        if not 0 <= start_s <= duration_s:
            raise TeamdbError(
                f"The note at {clock(start_s)} is outside the recording, which lasts {clock(duration_s)}."
            )
        moment = by_second.get(int(start_s)) or _marked(start_s)
        by_second[int(start_s)] = replace(moment, note=note)
    shown = [int(start_s) for start_s in (*keep, *notes)] if keep else list(by_second)
    dropped = {int(start_s) for start_s in drop}
    return [by_second[second] for second in dict.fromkeys(shown) if second not in dropped]


def _marked(start_s: float) -> Moment:
    return Moment(start_s, start_s + 15, "the facilitator marked this moment", "", "What do you recall?", "Marked")


def suggested(findings: Sequence[Finding], cast: Cast, window_s: float) -> list[Moment]:
    """Targets take turns."""
    return in_turns(
        [_of_suggestion(row, finding.model.target, cast, window_s) for row in _ranked(finding.suggestions)]
        for finding in findings
    )


def _ranked(suggestions: Sequence[Row]) -> list[Row]:
    """Each habit's best moment comes before a second of any."""
    best_of_habit: dict[tuple[str, str], Row] = {}
    others = []
    for row in sorted(suggestions, key=lambda row: (row["rank"], -gain(row))):
        habit = (row["member"], row["habit"])
        if row["rank"] == 1 and habit not in best_of_habit:
            best_of_habit[habit] = row
        else:
            others.append(row)
    return [*best_of_habit.values(), *others]


def habits(findings: Sequence[Finding], cast: Cast) -> Iterator[Row]:
    """For each target, up to three changes that are suggested at three moments or more."""
    for finding in findings:
        counts = Counter((row["member"], row["habit"]) for row in finding.suggestions)
        for (member, habit), count in counts.most_common(3):
            if count >= 3:
                answered = _answered(habit, cast)
                yield {
                    "target": spaced(finding.model.target.name),
                    "who": cast.called(member),
                    "does": f"answer {answered}" if answered else habit,
                    "moments": count,
                }


def _answered(habit: str, cast: Cast) -> str | None:
    """Whom the habit is to answer, if it is of that kind."""
    return cast.called(habit.removeprefix("answer ")) if habit.startswith("answer ") else None


def _of_suggestion(row: Row, target: Target, cast: Cast, window_s: float) -> Moment:
    wording = _wording(row, cast)
    counterpart = f"the {spaced(row['role'])}" if "role" in row else "the member who talks about as much"
    if target.classes:
        outcome = spaced(row["evidence_outcome"])
        effect = f"chance of {spaced(row['toward'])} goes from {row['before']:.1%} to {row['after']:.1%}"
    else:
        outcome = f"{row['evidence_outcome']:.3g}"
        noun = "rating" if target.scale else "value"
        effect = f"expected {noun} goes from {row['before']:.2f} to {row['after']:.2f}"
    topic = spaced(target.name)
    why = (
        f"At a similar moment in a team whose {topic} was {outcome}, {counterpart} {wording.counterpart_did}. "
        f"With that one change, the model's {effect} for this stretch. That is a prediction, not proof."
    )
    return Moment(row["start_s"], row["start_s"] + window_s, wording.observation, why, wording.question, topic, row)


def _wording(row: Row, cast: Cast) -> _Wording:
    who = cast.called(row["member"])
    if row["change"] == "voice":
        how = row["habit"].removeprefix("speak ")
        question = "What was the pressure like just then?"
        return _Wording(f"{who} spoke, and might have sounded {how}", f"sounded {how}", question)
    if row["change"] == "stay_silent":
        question = "What was the team attending to just then, and could this have waited?"
        return _Wording(f"{who} spoke", "stayed silent", question)
    if answered := _answered(row["habit"], cast):
        question = "How did the team know that this had been heard?"
        return _Wording(f"{answered} spoke, and {who} said nothing", "spoke", question)
    return _Wording(f"{who} was silent", "spoke", "Was there something that the team needed to hear just then?")
