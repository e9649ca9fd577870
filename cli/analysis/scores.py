"""How the scores of `train` and `compare` read in a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamdb.cli.terminal.output import MOST_ROWS, View, readable
from teamdb.errors import some

if TYPE_CHECKING:
    import pandas as pd

_MEASURE_NOTES = {
    "macro-F1": "macro-F1 runs from 0 to 1, and higher is better.",
    "RMSE": "RMSE is the typical error, so lower is better.",
}


def training_view(rows: pd.DataFrame) -> View:
    """The score is that of the seeds' ensemble, which is what is stored and used."""
    table = _scored(rows, "ensemble_")
    if len(table) == 1:
        answer = _one_model(table.iloc[0])
    else:
        skilled = [f"{row.model} for {row.target}" for row in table[table["skill"]].itertuples()]
        answer = f"Of {len(table)} models, {len(skilled) or 'none'} showed skill on teams that they had not seen"
        answer += f": {some(skilled)}." if skilled else "."
    columns = ["target", "model", "skill", "measure", "score", "guessing", "p_value"]
    notes = _measure_notes(table)
    if len(table) > 1:
        for reason, unskilled in table.groupby("reason", sort=False):
            names = [f"{row.model} for {row.target}" for row in unskilled.itertuples()]
            notes.append(f"{reason.capitalize()}: {some(names)}.")
    # Seeing the rest would mean training again, so no row is left out.
    return View(answer, table[columns], notes, most_rows=len(table))


def comparison_view(rows: pd.DataFrame) -> View:
    """The score is the mean over seeds, which is what the gaps are differences of."""
    table = _scored(rows, "")
    table["gap_95%"] = [f"{row.gap_low:+.3f} to {row.gap_high:+.3f}" for row in table.itertuples()]
    table["place"] = table["gap"].abs().groupby(table["target"]).rank(method="first")
    table["target_number"] = table["target"].factorize()[0]
    table = table.sort_values(["target_number", "place"])
    table.loc[table["place"] == 1, "gap_95%"] = "best"
    answers = [_best_model(models) for _, models in table.groupby("target", sort=False)]

    notes = [*_measure_notes(table), "gap is the difference from the best model, and gap_95% its interval over teams."]
    places_shown = max(MOST_ROWS // len(answers), 1)
    if table["place"].max() > places_shown:
        notes.append(f"Each target's best {places_shown} are shown.")
    columns = ["target", "model", "skill", "measure", "score", "guessing", "gap", "gap_95%"]
    shown = table.loc[table["place"] <= places_shown, columns].round(3)
    return View("\n".join(answers), shown, notes, most_rows=len(shown))


def sides_view(rows: pd.DataFrame) -> View:
    """The leader's row and the rest's become one."""
    from teamdb.evidence import ALPHA

    leader = rows[rows["members"] == "leader"].rename(columns={"rmse": "leader", "chance": "guessing"})
    rest = rows[rows["members"] == "rest"].rename(columns={"rmse": "rest"})
    table = leader.merge(rest[["target", "model", "rest"]], on=["target", "model"])
    answers = []
    for row in table.itertuples():
        if row.p_paired <= ALPHA and min(row.leader, row.rest) < row.guessing:
            better, worse = ("leader", "rest") if row.leader < row.rest else ("rest", "leader")
            answers.append(f"By {row.model}, the {better}'s speech predicts {row.target} better than the {worse}'s.")
    answer = "\n".join(answers) or "These teams do not show that either side's speech is the better predictor."
    notes = [
        "leader, rest and guessing are typical errors (RMSE), so lower is better. The p-values compare the two sides: "
        "p_value as the paper does, and p_paired allowing for the same teams being on both."
    ]
    columns = ["target", "model", "leader", "rest", "guessing", "p_value", "p_paired", "teams", "features"]
    return View(answer, table[columns], notes, most_rows=len(table))


def _scored(rows: pd.DataFrame, prefix: str) -> pd.DataFrame:
    """The rows with one `score`, whichever `measure` their target has."""
    scores = rows.reindex(columns=[f"{prefix}macro_f1", f"{prefix}rmse"])
    macro_f1 = scores[f"{prefix}macro_f1"]
    return rows.assign(
        measure=macro_f1.notna().map({True: "macro-F1", False: "RMSE"}),
        score=macro_f1.fillna(scores[f"{prefix}rmse"]),
        guessing=rows["chance"],
    )


def _measure_notes(table: pd.DataFrame) -> list[str]:
    return [_MEASURE_NOTES[measure] for measure in table["measure"].unique()]


def _against_guessing(row: pd.Series) -> str:
    return f"{row['measure']} {readable(row['score'])}, where guessing gives {readable(row['guessing'])}"


def _one_model(row: pd.Series) -> str:
    if row["skill"]:
        finding = f"has skill for {row['target']}: on teams that it has not seen, it reaches {_against_guessing(row)}"
    else:
        finding = f"has no skill for {row['target']}: on teams that it has not seen, it {row['reason']}"
    return f"The model {row['model']} {finding}."


def _best_model(models: pd.DataFrame) -> str:
    """From one target's rows, with the best first."""
    best = models.iloc[0]
    others = models.iloc[1:]
    # The mean over several targets has no test of skill.
    is_one_target = models["skill"].notna().all()
    subject = f"For {best['target']}" if is_one_target else "Over the targets"
    verb = "scores best:" if len(others) else "scores"
    sentence = f"{subject}, {best['model']} {verb} {_against_guessing(best)}."
    as_good = others[(others["gap_low"] <= 0) & (others["gap_high"] >= 0)]
    if len(as_good):
        sentence += f" These teams cannot tell it from {some(as_good['model'].tolist(), 4)}."
    elif len(others):
        sentence += " It is clearly ahead of the rest."
    if is_one_target and not best["skill"]:
        sentence += f" It has no skill: it {best['reason']}."
    return sentence
