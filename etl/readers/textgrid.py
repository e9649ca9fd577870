"""Praat TextGrids, long or short. A speaker is an interval tier."""

from pathlib import Path

import pandas as pd
from praatio.utilities import errors, textgrid_io

from teamdb.etl.intake.reading import Reading
from teamdb.etl.readers.tiers import speaker_tiers
from teamdb.etl.readers.utterances import Utterance, utterance_table


def read(path: Path, reading: Reading) -> pd.DataFrame:
    file, text = reading.name(path), reading.text(path)
    intervals: dict[str, list[Utterance]] = {}
    try:
        for tier in textgrid_io.parseTextgridStr(text.strip() + "\n", includeEmptyIntervals=True)["tiers"]:
            name = tier["name"]
            if tier["class"] != "IntervalTier":
                reading.uses.append((file, name, "ignored (a point tier)"))
                continue
            if tier["entries"] and float(tier["entries"][-1][1]) < float(tier["xmax"]) - 0.001 and _is_cut_off(text):
                raise ValueError
            intervals.setdefault(name, []).extend(
                Utterance(name, float(start), float(end), label, f"tier {name}, interval {number}")
                for number, (start, end, label) in enumerate(tier["entries"], 1)
                if label.strip()
            )
    except (errors.PraatioException, ValueError, IndexError, KeyError, TypeError, AttributeError):
        raise reading.unreadable(path, "this is not a whole TextGrid. Save it from Praat as a text file.") from None
    chosen = speaker_tiers(path, reading, {name: "" for name, own in intervals.items() if own})
    return utterance_table(file, (utterance for name in chosen for utterance in intervals[name]))


def _is_cut_off(text: str) -> bool:
    """Praat ends a file with a quoted label."""
    return not text.rstrip().endswith('"')
