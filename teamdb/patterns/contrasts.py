"""Which patterns go with a target: each pattern is measured in each rated span, and the spans are compared."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from teamdb.errors import TeamdbError
from teamdb.evidence.association import MIN_TEAMS, associations
from teamdb.evidence.controls import controls_for
from teamdb.evidence.design import Design
from teamdb.patterns.library import Pattern, find_pattern
from teamdb.patterns.measuring import measure_spans
from teamdb.patterns.spans import RatedSpan, rated_spans
from teamdb.store.reading.catalog import Study, find_study
from teamdb.store.reading.steady import read_steadily
from teamdb.store.reading.voice_rates import refuse_mixed_voice
from teamdb.targets import Target

if TYPE_CHECKING:
    from teamdb.store.database import Database

log = logging.getLogger(__name__)

# Each further measure makes the false-discovery correction stricter, so patterns with very many rows are left to be
# asked for by name.
DEFAULT_PATTERNS = (
    "talk-share",
    "balance",
    "transitions",
    "participation-shifts",
    "response-latency",
    "takeovers",
    "backchannels",
    "long-silences",
    "monologues",
    "unanswered-questions",
    "closed-loops",
    "behavior-profile",
)
_WHAT_IS_TESTED = ["target", "group", "pattern", "of", "measure"]
_RESULT = ["mean", "rest_mean", "d", "low", "high", "p_value", "q_value", "found", "teams", "spans"]
COLUMNS = _WHAT_IS_TESTED + _RESULT
HIGHER = "higher"


def contrast(
    db: Database,
    target: str | Sequence[str],
    name: str | Path | None = None,
    *,
    study: str | None = None,
    teams: str = "team",
    per: str | None = None,
    **parameters: Any,
) -> pd.DataFrame:
    """Test which measures of a pattern go with a target, beyond what length and team size explain.

    Args:
        db: The connection.
        target: One target or several. Each class is set against the rest, and ratings are used as they are.
        name: One of teamdb's patterns, or a .cypher file. Default: the usual ones.
        study: The study, where the target leaves that open.
        teams: "team", or "recording" if every recording is of a different team.
        per: "role", which is the default, or "member" to compare the same named people across teams.
        parameters: The named pattern's own parameters. The rated spans say where it is measured.
    Returns:
        A row for each measure. Counts become rates for each minute. `d` is the effect size, `low` to `high` its 95%
        interval over teams, and `found` says whether it passes at a false-discovery rate of 5% for that target.
    """
    # Not `listed`: the pattern report passes whole names, which may hold a comma.
    target_names = [target] if isinstance(target, str) else list(target)
    searched = find_study(db, study, target=target_names)
    parameters = {key: value for key, value in parameters.items() if value is not None}
    if parameters and not name:
        raise TeamdbError(f"Name the pattern that {', '.join(sorted(parameters))} is for.")
    if per is not None:
        parameters["per"] = per
    pattern_names: Sequence[str | Path] = [name] if name else DEFAULT_PATTERNS
    patterns = [find_pattern(pattern_name) for pattern_name in pattern_names]

    read = partial(_contrasts, db, target_names=target_names, patterns=patterns, teams=teams, parameters=parameters)
    table = read_steadily(db, searched.name, read)
    untested = [pattern.name for pattern in patterns if pattern.name not in set(table["pattern"])]
    if untested:
        log.info(
            "Not tested: %s. The files cannot show that, it never varies, or fewer than %d teams have it.",
            ", ".join(untested),
            MIN_TEAMS,
        )
    return table.assign(simulated=True) if searched.simulated else table


def _contrasts(
    db: Database, study: Study, target_names: list[str], patterns: list[Pattern], teams: str, parameters: dict[str, Any]
) -> pd.DataFrame:
    refuse_mixed_voice(db, study)
    measured: dict[tuple, pd.DataFrame] = {}
    tables = []
    for target in map(study.target, target_names):
        spans = rated_spans(db, study, target, teams)
        # Targets that were rated on the same spans share their measurements.
        places = tuple((span.recording.name, span.start_s, span.end_s) for span in spans)
        if places not in measured:
            by_pattern = [measure_spans(db, pattern, study, spans, parameters) for pattern in patterns]
            measured[places] = pd.concat(by_pattern, axis=1)
        tables.append(_compare(target, spans, measured[places]))
    return pd.concat(tables, ignore_index=True)


def _compare(target: Target, spans: list[RatedSpan], measured: pd.DataFrame) -> pd.DataFrame:
    groups = _groups(target, np.array([span.outcome for span in spans]))
    design = _design(target, spans)
    tested = associations(measured.to_numpy(float), np.array(list(groups.values())), design)
    if len(tested) and tested["low"].isna().all() and not tested["found"].any():
        log.warning(
            "Nothing can be told about %s: it follows %s, or only one team differs in it.",
            target.name,
            " or ".join(design.controls),
        )
    described = pd.DataFrame(measured.columns[tested["measure"]].tolist(), columns=["pattern", "of", "measure"])
    table = tested.assign(target=target.name, group=np.array(list(groups))[tested["contrast"]], **described)
    clearest_first = np.lexsort([-table["d"].astype(float).abs().fillna(0), table["q_value"]])
    return table.iloc[clearest_first][COLUMNS]


def _groups(target: Target, outcomes: np.ndarray) -> dict[str, np.ndarray]:
    """By name, which spans are in each class, or else their ratings. Of two classes, one says it all."""
    if len(set(outcomes)) < 2:
        raise TeamdbError(f"Every span has the same {target.name}, so there is nothing to contrast.")
    if not target.classes:
        return {HIGHER: outcomes.astype(float)}
    classes = [name for name in target.classes if name in outcomes]
    if len(classes) == 2:
        classes = classes[1:]
    return {name: outcomes == name for name in classes}


def _design(target: Target, spans: list[RatedSpan]) -> Design:
    controls = controls_for(target, [span.recording for span in spans])
    if any(span.start_s > 0 or span.end_s < span.recording.duration_s for span in spans):
        controls["the rated span's length"] = np.array([span.minutes for span in spans])
    return Design(np.array([span.team for span in spans]), controls)
