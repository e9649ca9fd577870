"""How the rows of a contrast read, on a page and in a terminal."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from teamdb.reports.rendering.words import counted, spaced

if TYPE_CHECKING:
    import pandas as pd

_TEAM = "the team"

# By pattern and measure: its name for the whole team, and what is added where it is about someone.
_LABELS = {
    ("talk-share", "share"): ("talk share", " of {}"),
    ("talk-share", "largest_share"): ("talk share of whoever talks most", ""),
    ("balance", "gini"): ("inequality of talk (Gini)", ""),
    ("balance", "turn_taking_index"): ("turn-taking index", ""),
    ("balance", "burstiness"): ("burstiness", ""),
    ("balance", "weighted_centralization"): ("centralization (weighted)", ""),
    ("transitions", "per_minute"): ("changes of speaker / min", ", {}"),
    ("participation-shifts", "per_minute"): ("shifts / min", ", {}"),
    ("response-latency", "median_s"): ("response latency", " of {}"),
    ("takeovers", "per_minute"): ("overlapping takeovers / min", " by {}"),
    ("backchannels", "per_minute"): ("backchannels / min", " by {}"),
    ("long-silences", "per_minute"): ("long silences / min", ""),
    ("monologues", "per_minute"): ("monologues / min", " by {}"),
    ("unanswered-questions", "share"): ("share of questions unanswered", ", from {}"),
    ("closed-loops", "per_minute"): ("quick exchanges / min", ", {}"),
}


def measure_label(pattern: str, of: str, measure: str, behavior_names: Mapping[str, str]) -> str:
    """
    >>> measure_label("transitions", "head_surgeon > nurse", "per_minute", {})
    'changes of speaker / min, head surgeon → nurse'
    >>> measure_label("takeovers", "the team", "per_minute", {}), measure_label("gaps", "pause", "median_s", {})
    ('overlapping takeovers / min', 'gaps: median s, pause')
    """
    parts = [behavior_names.get(part, part) for part in of.split(" > ")]
    if pattern == "behavior-profile":
        return spaced(f"voice of {parts[0]}: {parts[-1]}")
    if pattern == "participation-shifts":
        parts = parts[:1]
    name, addition = _LABELS.get((pattern, measure), (f"{pattern}: {measure}", ", {}"))
    subject = " → ".join(part for part in parts if part != _TEAM)
    return spaced(name + addition.format(subject) if subject else name)


def verdict(table: pd.DataFrame) -> str:
    """What the rows of one target's contrast come to, with the reason wherever there is no effect size."""
    if table.empty:
        return "Nothing could be tested: the files cannot show it, it never varies, or too few teams have it."
    target = spaced(table["target"].iloc[0])
    has_no_size = table["d"].isna()
    is_untested = has_no_size & (table["p_value"] == 1)
    why_untested = f"{target} follows length or team size too closely, or too few teams differ in it"
    if is_untested.all():
        return f"Nothing can be told, and there is no effect size: {why_untested}."

    # With several classes, each measure is tested once for each of them.
    tested = counted(int((~is_untested).sum()), "measure" if table["group"].nunique() == 1 else "comparison")
    beyond_chance = int(table["found"].sum())
    verb = "go" if beyond_chance > 1 else "goes"
    teams = table["teams"].max()
    sentences = [f"Of {tested} over {teams} teams, {beyond_chance or 'none'} {verb} with {target} beyond chance."]
    if is_untested.any():
        sentences.append(f"For {is_untested.sum()} more there is no effect size: where they occur, {why_untested}.")
    if exact := int((has_no_size & ~is_untested).sum()):
        sentences.append(f"There is no effect size for {exact} that never varied among spans with the same {target}.")
    return " ".join(sentences)
