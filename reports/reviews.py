"""A sheet on which people score suggestions without knowing which method made them."""

from pathlib import Path
from typing import Any

import pandas as pd

from teamdb.behaviors import as_measured
from teamdb.errors import TeamdbError
from teamdb.exchange.formats import write_csv
from teamdb.reports.rendering.words import clock, member_label
from teamdb.system.files import replacing

SCORES = ("realism", "timing", "help", "minimality")


def review_files(out: str | Path) -> tuple[Path, Path]:
    """The sheet and its key. Neither may exist, since a sheet may hold someone's scores."""
    sheet = Path(out)
    if sheet.suffix.lower() != ".csv":
        raise TeamdbError(f"The review sheet is a CSV file, so name it as in {sheet.stem}.csv.")
    key = sheet.with_name(f"{sheet.stem}-key.csv")
    for file in (sheet, key):
        if file.exists():
            raise TeamdbError(f"{file} exists and may hold scores, so it was left alone. Choose another name.")
    return sheet, key


def write_review(suggestions: pd.DataFrame, out: str | Path) -> tuple[Path, Path]:
    """Write suggestions, shuffled within each segment, with empty columns for scores from 0 to 4.

    Args:
        suggestions: Rows of `explain`, such as the `suggestions` of `teamdb.explain.evaluate`.
        out: The CSV file to write. It must not exist yet.
    Returns:
        The paths of the sheet and of its key, which gives each `id` its method. Keep the key from the raters.
    """
    sheet, key = review_files(out)
    items = _items(suggestions).sample(frac=1).sort_values(["recording", "segment_start_s"], kind="stable")
    items.insert(0, "id", range(1, len(items) + 1))
    items["simulated"] = suggestions["simulated"].any()
    with replacing(sheet) as draft:
        write_csv(items.drop(columns="method").assign(**dict.fromkeys(SCORES)), draft)
    with replacing(key) as draft:
        write_csv(items[["id", "method"]], draft)
    return sheet, key


def _items(suggestions: pd.DataFrame) -> pd.DataFrame:
    """A row for each suggestion, with all its edits in words."""
    with_nones = suggestions.astype(object).where(suggestions.notna(), None)
    by_suggestion = with_nones.groupby(["recording", "segment_start_s", "method", "rank"])
    rows = []
    for (recording, start_s, method, _), edits in by_suggestion:
        sentences = [_sentence(edit) for edit in edits.to_dict("records")]
        rows.append((recording, start_s, method, "; ".join(sentences)))
    return pd.DataFrame(rows, columns=["recording", "segment_start_s", "method", "suggestion"])


def _sentence(edit: dict[str, Any]) -> str:
    if edit["change"] == "speak":
        does = "speaks"
    elif edit["change"] == "stay_silent":
        does = "stays silent"
    else:
        does = f"speaks {as_measured(edit['behavior_to'])} than usual"
    return f"At {clock(edit['start_s'])} {member_label(edit['member'], edit['role'])} {does}"
