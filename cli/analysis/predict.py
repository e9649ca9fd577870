"""teamdb predict"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import teamdb
from teamdb.cli.terminal.options import Format, Full, Model, Recording, RowFormat, Study, Target
from teamdb.cli.terminal.output import View, print_result, readable, with_clock_times

if TYPE_CHECKING:
    import pandas as pd


def predict(
    recording: Recording,
    target: Target = None,
    model: Model = None,
    study: Study = None,
    form: Format = RowFormat.TABLE,
    full: Full = False,
) -> None:
    """Score each segment of a recording, and the whole, with models that never saw its team.

    Example: teamdb predict simulated-03 --target communication
    """
    from teamdb import learn

    with teamdb.connect() as db:
        rows = learn.predict(db, recording, target, model=model, study=study)
    print_result(rows, _view, form, full)


def prediction_sentence(whole: dict[str, Any]) -> str:
    """The prediction for a whole recording, from its row of `predict`."""
    if whole.get("expected") is None:
        value = f"{whole['predicted']} (probability {whole['probability']:.0%})"
    else:
        expected, low, high = (readable(round(whole[name], 2)) for name in ("expected", "low", "high"))
        value = f"{expected} (80% interval: {low} to {high})"
    sentence = f"The model {whole['model']} puts the {whole['target']} of {whole['recording']}, as a whole, at {value}."
    if whole["rated"] is not None:
        sentence += f" It was rated {readable(whole['rated'])}."
    if not whole["skill"]:
        sentence += " This model showed no skill, so do not act on that."
    return sentence


def _view(rows: pd.DataFrame) -> View:
    is_whole = rows["scope"] == "recording"
    (whole,) = rows[is_whole].astype(object).where(rows.notna(), None).to_dict("records")
    segments = rows[~is_whole]
    if "expected" in rows:
        columns = ["expected", "low", "high"]
        notes = ["Each row is a segment. About four ratings in five fall between low and high."]
    else:
        columns = ["predicted", "probability"]
        notes = ["Each row is a segment."]
    if segments["partial"].any():
        columns.append("partial")
        notes.append("A partial segment is shorter than those that the model learned from.")
    table = segments[["start_s", "end_s", "rated", *columns]].dropna(axis=1, how="all")
    return View(prediction_sentence(whole), with_clock_times(table).round(2), notes)
