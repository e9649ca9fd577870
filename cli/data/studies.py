"""teamdb studies"""

from __future__ import annotations

from typing import TYPE_CHECKING

import teamdb
from teamdb.cli.terminal.options import Format, Full, RowFormat
from teamdb.cli.terminal.output import View, print_result
from teamdb.reports.rendering.words import counted

if TYPE_CHECKING:
    import pandas as pd


def studies(form: Format = RowFormat.TABLE, full: Full = False) -> None:
    """List the loaded studies."""
    with teamdb.connect() as db:
        print_result(teamdb.studies(db), _view, form, full)


def _view(rows: pd.DataFrame) -> View:
    if rows.empty:
        return View("No study is loaded. Load one with teamdb load, or try teamdb demo.", rows)
    recordings = counted(int(rows["recordings"].sum()), "recording")
    answer = f"The database holds {counted(len(rows), 'study', 'studies')}, with {recordings}."
    names = rows["study"].mask(rows["simulated"], rows["study"] + " (simulated)")
    return View(answer, rows.assign(study=names).drop(columns=["states", "simulated"]))
