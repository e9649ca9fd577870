"""The exhibits that show which patterns go with the ratings."""

import pandas as pd

from teamdb.errors import DatabaseError, TeamdbError
from teamdb.patterns.contrasts import contrast
from teamdb.reports.rendering.contrasts import measure_label, verdict
from teamdb.reports.rendering.words import spaced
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
            return [Exhibit(_title(targets[0]), note=str(refusal))]
        # Targets share their measurements, so they are tried singly only once one of them is refused.
        singly = [contrast_exhibits(db, study, [name], teams, behavior_names) for name in targets]
        return [exhibit for exhibits in singly for exhibit in exhibits]
    exhibits = []
    for name in targets:
        of_target = table[table["target"] == name]
        if of_target.empty:
            exhibits.append(Exhibit(_title(name), note=verdict(of_target)))
        for group, rows in of_target.groupby("group", sort=False):
            exhibits.append(_exhibit(study, name, group, rows, behavior_names))
    return exhibits


def _exhibit(study: Study, target_name: str, group: str, table: pd.DataFrame, behaviors: dict[str, str]) -> Exhibit:
    labels = [measure_label(row.pattern, row.of, row.measure, behaviors) for row in table.itertuples()]
    table = table.assign(label=labels)
    drawn = table.dropna(subset="d").head(_MOST_EFFECTS)
    target = study.target(target_name)
    title = _title(target_name)
    if target.classes:
        title += f": {spaced(group)} against the rest"
        sides = ("less than in the rest", "more than in the rest")
        mean_names = {"mean": "in this class", "rest_mean": "in the rest"}
    else:
        lower, higher = ("worse", "better") if target.better == "high" else ("better", "worse")
        sides = (f"goes with lower ({lower})", f"goes with higher ({higher})")
        mean_names = {"mean": "at a high rating", "rest_mean": "at a low rating"}
    numbers = table[["label", "mean", "rest_mean", "d", "low", "high", "p_value", "q_value"]]
    return Exhibit(
        title,
        svg=charts.forest(drawn, *sides) if len(drawn) else None,
        note=verdict(table),
        data=numbers.rename(columns={"label": "measure", **mean_names}),
        queries=[browser_query(name, study.name, per="role") for name in drawn["pattern"].unique()],
    )


def _title(target_name: str) -> str:
    """A target's name is often an abbreviation, which a capital would garble, so it does not come first."""
    return f"What goes with {spaced(target_name)}"
