"""How the results of `explain` read in a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from teamdb.cli.terminal.output import View
from teamdb.reports.rendering.words import clock, counted, spaced

if TYPE_CHECKING:
    import pandas as pd

_MOST_EDITS = 12
_MOST_HABITS = 3
# One suggestion can be several edits, each with a row.
_SUGGESTION = ["segment_start_s", "rank"]
_CAVEAT = (
    "before and after are the model's prediction for that segment (for classes, the probability of the wanted one), "
    "not a proven effect."
)


def suggestions_view(rows: pd.DataFrame) -> View:
    if rows.empty:
        return View("There is no suggestion for this recording.", rows)
    distance = (rows["after"] - rows["before"]).abs()
    rows = rows.assign(gain=distance.where(rows["helps"], -distance))
    rows = rows.sort_values(["gain", *_SUGGESTION], ascending=[False, True, True], kind="stable")
    suggestions = [edits for _, edits in rows.groupby(_SUGGESTION, sort=False)]
    best = suggestions[0].iloc[0]
    answer = f"{best['recording']} has {counted(len(suggestions), 'suggestion')} toward {_goal(best)}"
    if best["helps"]:
        answer += f". The most promising: {_edits_in_words(suggestions[0])}, which {_effect(best)}."
    else:
        answer += ", but the model expects no gain."
    return View(answer + _warning(best), _table(rows), [*_habit_notes(rows), _CAVEAT], most_rows=_MOST_EDITS)


def what_if_view(rows: pd.DataFrame) -> View:
    segments = rows.drop_duplicates("segment_start_s")
    first = segments.iloc[0]
    if len(segments) == 1:
        direction = "toward" if first["helps"] else "not toward"
        answer = f"Your change {_effect(first)}, which is {direction} {_goal(first)}."
    else:
        helped = segments["helps"].sum()
        answer = f"Your changes move the prediction toward {_goal(first)} in {helped} of {len(segments)} segments."
    return View(answer + _warning(first), _table(rows), [_CAVEAT], most_rows=len(rows))


def methods_view(rows: pd.DataFrame) -> View:
    """The `methods` table of an evaluation."""
    first = rows.iloc[0]
    best_share = rows["validity"].max()
    answer = f"On {counted(int(first['segments']), 'segment')} with room to improve in {first['target']}, "
    if best_share > 0:
        best = " and ".join(rows.loc[rows["validity"] == best_share, "method"])
        answer += f"{best} reached the wanted outcome most often, as the model sees it: in {best_share:.0%} of them."
    else:
        answer += "no method reached the wanted outcome, as the model sees it."
    notes = [
        "found, helps and validity are the shares of segments with a suggestion, with one that the model expects to "
        "help, and with one that reaches the outcome. size counts edits, and plausibility is how often other teams "
        "do the same.",
        "--full adds whether bigger gains need bigger changes (by_gain and sensitivity).",
    ]
    return View(answer + _warning(first), rows.drop(columns=["target", "model", "skill", "simulated"]), notes)


def _goal(row: pd.Series) -> str:
    return f"{row['target']} {row['toward']}"


def _effect(row: pd.Series) -> str:
    return f"takes the prediction for that segment from {row['before']:.3f} to {row['after']:.3f}"


def _warning(row: pd.Series) -> str:
    return "" if row["skill"] else " This model showed no skill, so do not act on that."


def _edits_in_words(edits: pd.DataFrame) -> str:
    first = edits.iloc[0]
    if len(edits) > 1:
        return f"{len(edits)} changes together, from {clock(first['start_s'])} on"
    return f"at {clock(first['start_s'])}, {spaced(first['member'])} might {spaced(first['habit'])}"


def _table(rows: pd.DataFrame) -> pd.DataFrame:
    table = rows.assign(
        suggestion=rows.groupby(_SUGGESTION, sort=False).ngroup() + 1,
        time=rows["start_s"].map(clock),
        might=rows["habit"].map(spaced),
        seen_in=[_evidence(row) for row in rows.to_dict("records")],
    )
    columns = ["time", "member", "might", "before", "after", "seen_in"]
    if rows.duplicated(_SUGGESTION).any():
        columns.insert(0, "suggestion")
    return table[columns].dropna(axis=1, how="all")


def _evidence(row: dict[str, Any]) -> str | None:
    if not isinstance(row["evidence_recording"], str):
        return None
    return f"{row['evidence_recording']} at {clock(row['evidence_start_s'])}"


def _habit_notes(rows: pd.DataFrame) -> list[str]:
    habits = rows[rows["moments"] > 1].drop_duplicates(["member", "habit"]).nlargest(_MOST_HABITS, "moments")
    return [f"At {row.moments} moments, {spaced(row.member)} might {spaced(row.habit)}." for row in habits.itertuples()]
