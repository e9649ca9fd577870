"""A sheet on which people score suggestions without knowing which method made them."""

from pathlib import Path

import pandas as pd

from teamdb.behaviors import as_measured
from teamdb.errors import TeamdbError
from teamdb.exchange.exports import write_csv
from teamdb.reports.rendering.words import clock, member_label
from teamdb.system.files import replacing

SCORES = ("realism", "timing", "help", "minimality")


def review_files(out: str | Path) -> tuple[Path, Path]:
    """The sheet and its key. Neither may exist, since a sheet may hold someone's scores."""
    sheet = Path(out)
    if sheet.suffix.lower() != ".csv":
        raise TeamdbError(f"The review sheet is a CSV file, so name it as in {sheet.stem}.csv.")
    files = sheet, sheet.with_name(f"{sheet.stem}-key.csv")
    if there := [file for file in files if file.exists()]:
        raise TeamdbError(f"{there[0]} exists and may hold scores, so it was left alone. Choose another name.")
    return files


def write_review(suggestions: pd.DataFrame, out: str | Path) -> tuple[Path, Path]:
    """Write the suggestions, shuffled within each segment, with empty columns for scores from 0 to 4.

    A second file, the key, gives each `id` its method. Both paths are returned.
    """
    files, rows = review_files(out), suggestions.astype(object).where(suggestions.notna(), None)
    items = pd.DataFrame(
        [
            (recording, start_s, method, "; ".join(map(_sentence, own.to_dict("records"))))
            for (recording, start_s, method, _), own in rows.groupby(["recording", "segment_start_s", "method", "rank"])
        ],
        columns=["recording", "segment_start_s", "method", "suggestion"],
    )
    items = items.sample(frac=1).sort_values(["recording", "segment_start_s"], kind="stable")
    items.insert(0, "id", range(1, len(items) + 1))
    items["simulated"] = suggestions["simulated"].any()
    blank = items.drop(columns="method").assign(**dict.fromkeys(SCORES))
    for file, table in zip(files, (blank, items[["id", "method"]]), strict=True):
        with replacing(file) as draft:
            write_csv(table, draft)
    return files


def _sentence(row: dict) -> str:
    does = {"speak": "speaks", "stay_silent": "stays silent"}.get(row["change"])
    does = does or f"speaks {as_measured(row['behavior_to'])} than usual"
    return f"At {clock(row['start_s'])} {member_label(row['member'], row['role'])} {does}"
