"""The exhibits that show which patterns go with the ratings."""

import pandas as pd

from teamdb.errors import DatabaseError, TeamdbError
from teamdb.patterns.contrasts import contrast
from teamdb.reports.rendering.words import measure_label, spaced
from teamdb.reports.study import charts
from teamdb.reports.study.exhibits import Exhibit, browser_query
from teamdb.store.database import Database
from teamdb.store.reading.catalog import Study

_MOST_EFFECTS = 12


def contrast_exhibits(
    db: Database, study: Study, targets: list[str], teams: str, behavior_names: dict[str, str]
) -> list[Exhibit]:
    """One for each target, or for each of its classes. A target that cannot be tested gets the reason."""
    if not targets:
        return []
    try:
        table = contrast(db, targets, study=study.name, teams=teams)
    except DatabaseError:
        raise
    except TeamdbError as refusal:
        if len(targets) == 1:
            return [Exhibit(spaced(targets[0]).capitalize(), note=str(refusal))]
        # Targets share their measurements, so they are tried singly only once one of them is refused.
        singly = [contrast_exhibits(db, study, [name], teams, behavior_names) for name in targets]
        return [exhibit for exhibits in singly for exhibit in exhibits]
    by_group = table.groupby(["target", "group"], sort=False)
    return [_exhibit(study, target, group, rows, behavior_names) for (target, group), rows in by_group]


def _exhibit(study: Study, target_name: str, group: str, table: pd.DataFrame, behaviors: dict[str, str]) -> Exhibit:
    labels = [measure_label(row.pattern, row.of, row.measure, behaviors) for row in table.itertuples()]
    table = table.assign(label=labels)
    drawn = table.dropna(subset="d").head(_MOST_EFFECTS)
    target = study.target(target_name)
    title = spaced(target_name).capitalize()
    if target.classes:
        title += f": {spaced(group)} against the rest"
        sides = ("less than in the rest", "more than in the rest")
    elif target.better == "high":
        sides = ("goes with worse", "goes with better")
    else:
        sides = ("goes with better", "goes with worse")
    return Exhibit(
        title,
        svg=charts.forest(drawn, *sides) if len(drawn) else None,
        note=_verdict(table),
        data=table[["label", "mean", "rest_mean", "d", "low", "high", "p_value", "q_value"]],
        queries=[browser_query(name, study.name, per="role") for name in drawn["pattern"].unique()],
    )


def _verdict(table: pd.DataFrame) -> str:
    beyond_chance = int(table["found"].sum())
    return f"Beyond chance: {beyond_chance or 'none'} of {len(table)} measures, over {table['teams'].max()} teams."
