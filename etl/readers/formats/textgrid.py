"""Praat TextGrids, long or short. A speaker is an interval tier."""

from pathlib import Path
from typing import Any

import pandas as pd

from teamdb.etl.intake.reading import Reading
from teamdb.etl.readers.format import Content, Format, Match
from teamdb.etl.readers.tiers import speaker_tiers
from teamdb.etl.readers.utterances import Utterance, utterance_table


def recognize(content: Content) -> Match:
    heading = " ".join(content.filled_top[:2])
    return Match.certain_if(heading.startswith('File type = "ooTextFile') and '"TextGrid"' in heading)


def read(path: Path, reading: Reading) -> pd.DataFrame:
    from praatio.utilities import errors, textgrid_io

    file = reading.name(path)
    text = reading.text(path)
    by_tier: dict[str, list[Utterance]] = {}
    try:
        for tier in textgrid_io.parseTextgridStr(text.strip() + "\n", includeEmptyIntervals=True)["tiers"]:
            if tier["class"] != "IntervalTier":
                reading.uses.append((file, tier["name"], "ignored (a point tier)"))
            elif _ends_early(tier) and _is_cut_off(text):
                raise ValueError
            else:
                by_tier.setdefault(tier["name"], []).extend(_labelled_intervals(tier))
    except (errors.PraatioException, ValueError, IndexError, KeyError, TypeError, AttributeError):
        raise reading.unreadable(path, "this is not a whole TextGrid. Save it from Praat as a text file.") from None
    chosen = speaker_tiers(path, reading, {name: "" for name, utterances in by_tier.items() if utterances})
    return utterance_table(file, (utterance for name in chosen for utterance in by_tier[name]))


def _labelled_intervals(tier: dict[str, Any]) -> list[Utterance]:
    return [
        Utterance(tier["name"], float(start), float(end), label, f"tier {tier['name']}, interval {number}")
        for number, (start, end, label) in enumerate(tier["entries"], 1)
        if label.strip()
    ]


def _ends_early(tier: dict[str, Any]) -> bool:
    if not tier["entries"]:
        return False
    _, last_end, _ = tier["entries"][-1]
    return float(last_end) < float(tier["xmax"]) - 0.001


def _is_cut_off(text: str) -> bool:
    """Praat ends a file with a quoted label."""
    return not text.rstrip().endswith('"')


TEXTGRID = Format("TextGrid", (".textgrid",), recognize, read)
