"""Matching the columns of a study's ratings to its targets."""

import re

import pandas as pd

from teamdb.errors import nearest
from teamdb.etl.checks import names
from teamdb.etl.intake.reading import Reading
from teamdb.names import folded
from teamdb.targets import Target


def name_raters(ratings: pd.DataFrame) -> None:
    """Where ratings come in several files or worksheets, each that has no rater column is a rater."""
    if ratings["origin"].nunique() > 1:
        by_origin = ratings["origin"].map(lambda origin: re.sub(r"(?i)^ratings[\W_]+(?=.)", "", origin))
        ratings["rater"] = ratings["rater"].where(ratings["rater"] != "", by_origin)


def match_targets(
    ratings: pd.DataFrame | None, reading: Reading, stored: dict[str, Target], declared: set[str]
) -> dict[str, Target]:
    """The targets of the settings, and one for each further column of the ratings, whose classes get one spelling.

    `declared` are those that the user named, as opposed to those that a stored study or a corpus brings.
    """
    targets = {name: settings.target(name) for name, settings in reading.settings.targets.items()}
    if ratings is None:
        return targets
    for key, rows in ratings[~ratings["target"].isin(targets)].groupby("target", sort=False):
        name = str(key)
        earlier = stored.get(name, Target(name))
        is_word = rows["value"].map(lambda value: isinstance(value, str))
        if is_word.all():
            spellings = names.spellings(rows["value"]) | {folded(level): level for level in earlier.classes}
            ratings.loc[rows.index, "value"] = names.respelled(rows["value"], spellings)
            new_classes = sorted(set(spellings.values()) - set(earlier.classes))
            targets[name] = Target(name, classes=(*earlier.classes, *new_classes))
        elif is_word.any():
            reading.fault_rows(rows[is_word][:1], "{target} holds words here, and numbers in another sheet.")
        else:
            targets[name] = earlier
    rated = set(ratings["target"])
    for name in sorted(declared - rated):
        reading.notes.append(f"The target {name} has no ratings here. {nearest(name, rated)}")
    return targets
