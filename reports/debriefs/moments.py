"""The moments of a debrief: from a model's suggestions, from patterns, and from the facilitator."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from teamdb.errors import TeamdbError
from teamdb.reports.debriefs.cast import Cast
from teamdb.reports.debriefs.findings import Finding, gain
from teamdb.reports.rendering.words import clock, spaced
from teamdb.store.database import Row

MOST_SUGGESTED, MOST_ALIKE, FILLED_TO = 6, 3, 5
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


def chosen(suggested: Sequence[Moment], noticed: Sequence[Moment]) -> list[Moment]:
    """The moments, with those most worth discussing first."""
    moments: list[Moment] = []
    for offered, limit in ((suggested, MOST_SUGGESTED), (noticed, FILLED_TO)):
        for moment in offered:
            is_new = sum(other.observation == moment.observation for other in moments) < MOST_ALIKE
            if (
                is_new
                and len(moments) < limit
                and all(abs(moment.start_s - other.start_s) >= _APART_S for other in moments)
            ):
                moments.append(moment)
    # The first screen has three, and should not say one thing three times.
    if len(moments) > 3 and len({moment.observation for moment in moments[:3]}) == 1:
        moments[2:4] = moments[3], moments[2]
    return moments


def edited(
    moments: list[Moment], keep: Sequence[float], drop: Sequence[float], notes: Mapping[float, str], duration_s: float
) -> list[Moment]:
    """With the facilitator's choices. A note where there is no moment makes one, and none replaces a dropped one."""
    by_time = {int(moment.start_s): moment for moment in moments}
    for start_s in (*keep, *drop):
        if int(start_s) not in by_time:
            raise TeamdbError(
                f"No moment is at {clock(start_s)}. They are at {', '.join(map(clock, sorted(by_time)))}."
            )
    for start_s, note in notes.items():
        if not 0 <= start_s <= duration_s:
            raise TeamdbError(
                f"The note at {clock(start_s)} is outside the recording, which lasts {clock(duration_s)}."
            )
        own = Moment(start_s, start_s + 15, "the facilitator marked this moment", "", "What do you recall?", "Marked")
        by_time[int(start_s)] = replace(by_time.get(int(start_s), own), note=note)
    order = dict.fromkeys(map(int, [*keep, *notes] if keep else by_time))
    return [by_time[time] for time in order if time not in set(map(int, drop))]


def suggested(findings: Sequence[Finding], cast: Cast, window_s: float) -> list[Moment]:
    """Targets take turns. Within one, each habit's best moment comes before a second of any."""
    ranked = []
    for finding in findings:
        rows = sorted(finding.suggestions, key=lambda row: (row["rank"], -gain(row)))
        best = {(row["member"], row["habit"]): row for row in reversed(rows) if row["rank"] == 1}
        rows.sort(key=lambda row: row is not best.get((row["member"], row["habit"])))
        ranked.append([_of_suggestion(row, finding, cast, window_s) for row in rows])
    return [moment for turn in zip_longest(*ranked) for moment in turn if moment]


def habits(findings: Sequence[Finding], cast: Cast) -> Iterator[Row]:
    for finding in findings:
        counts = Counter((row["member"], row["habit"]) for row in finding.suggestions)
        for (member, habit), moments in (item for item in counts.most_common(3) if item[1] > 2):
            does = f"answer {cast.called(habit[7:])}" if habit.startswith("answer ") else habit
            yield {
                "target": spaced(finding.model.target.name),
                "who": cast.called(member),
                "does": does,
                "moments": moments,
            }


def _of_suggestion(row: Row, finding: Finding, cast: Cast, window_s: float) -> Moment:
    target, who, habit = finding.model.target, cast.called(row["member"]), row["habit"]
    if row["change"] == "voice":
        how = habit.removeprefix("speak ")
        said = f"{who} spoke, and might have sounded {how}", f"sounded {how}", "What was the pressure like just then?"
    elif row["change"] == "stay_silent":
        said = f"{who} spoke", "stayed silent", "What was the team attending to just then, and could this have waited?"
    elif habit.startswith("answer "):
        other = cast.called(habit.removeprefix("answer "))
        said = f"{other} spoke, and {who} said nothing", "spoke", "How did the team know that this had been heard?"
    else:
        said = f"{who} was silent", "spoke", "Was there something that the team needed to hear just then?"
    counterpart = f"the {spaced(row['role'])}" if "role" in row else "the member who talks about as much"
    outcome = spaced(row["evidence_outcome"]) if target.classes else f"{row['evidence_outcome']:.3g}"
    if target.classes:
        effect = f"chance of {spaced(row['toward'])} goes from {row['before']:.1%} to {row['after']:.1%}"
    else:
        effect = f"expected {'rating' if target.scale else 'value'} goes from {row['before']:.2f} to {row['after']:.2f}"
    why = (
        f"At a similar moment in a team whose {spaced(target.name)} was {outcome}, {counterpart} {said[1]}. "
        f"With that one change, the model's {effect} for this stretch. That is a prediction, not proof."
    )
    return Moment(row["start_s"], row["start_s"] + window_s, said[0], why, said[2], spaced(target.name), row)
