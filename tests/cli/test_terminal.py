import inspect
import logging
import re

import pandas as pd
import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from studies import write

from teamdb import etl, explain, learn, patterns, reports
from teamdb.cli.analysis.scores import comparison_view, sides_view, training_view
from teamdb.cli.main import app
from teamdb.cli.terminal.layout import Column, table_lines
from teamdb.cli.terminal.messages import Messages, repeats_summed_up
from teamdb.cli.terminal.repeats import summed_up
from teamdb.learn.data.recipe import Recipe

COMMANDS = typer.main.get_command(app).commands


def widest(text):
    return max(map(cell_len, text.splitlines()))


def answer(ran):
    assert ran.code == 0, ran.err
    assert widest(ran.out) <= 100
    return " ".join(ran.out.split("\n\n")[0].split())


@given(
    st.lists(st.tuples(st.text("n", min_size=1, max_size=70), st.text("ab 较", max_size=200)), min_size=1, max_size=9)
)
def test_any_table_fits_and_loses_nothing(cells):
    printed = "\n".join(table_lines([Column(name, [text], is_numeric=False) for name, text in cells]))
    assert widest(printed) <= 100
    for letter in "nab较":
        assert printed.count(letter) == sum((name + text).count(letter) for name, text in cells)


def test_cut_text_is_marked():
    *_, last = table_lines([Column("text", ["word " * 100], is_numeric=False)], most_lines=2)
    assert last.endswith("…")


def test_query_shows_every_value_of_a_wide_row(db, cli):
    ran = cli("query", "UNWIND range(1, 30) AS n RETURN " + ", ".join(f"n * 1000 + {k} AS value{k}" for k in range(20)))
    assert answer(ran) == "The query returned 30 rows."
    assert re.findall(r"\d{4,}", ran.out) == [str(n * 1000 + k) for n in range(1, 31) for k in range(20)]


def test_a_long_load_is_summed_up_and_the_rest_can_be_had(cli, folder):
    write(folder, {f"day{n}.csv": f"speaker,start,end\nA,0,1\nB,{200 + n},300" for n in range(40)})
    brief = cli("load", folder, "--check")
    assert answer(brief).startswith("The files are sound: 40 recordings with 80 utterances")
    assert "10 of 40 rows are shown" in brief.out
    assert (brief.err.count("over two minutes"), "38 more notes" in brief.err) == (2, True)
    assert widest(brief.err) <= 100
    full = cli("load", folder, "--check", "--full")
    assert len(re.findall(r"day\d+", full.out)) == full.err.count("over two minutes") == 40
    assert len(cli("load", folder, "--check", "--format", "json").rows) == 40


def test_a_rare_note_is_not_lost_among_common_ones():
    common = [f"day{n}: not in the members sheet, so without a role: {'Ana, ' * n}Bo." for n in range(9)]
    rare = ["day3.txt: 1 private message is left out.", "day4: these addressees are not members: Cy."]
    assert summed_up([*common[:5], *rare, *common[5:]])[2:] == [
        "… and 7 more notes like these. To see them all, add --full.",
        *rare,
    ]


def test_held_notes_are_shown_when_the_work_fails(capsys, monkeypatch):
    log = logging.getLogger("teamdb")
    monkeypatch.setattr(log, "handlers", [Messages()])
    with pytest.raises(ValueError, match="failed"), repeats_summed_up(unless=False):
        log.warning("A note.")
        raise ValueError("failed")
    assert capsys.readouterr().err == "A note.\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_help_fits(cli, name, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    assert widest(cli(name, "--help").out) <= 100


@pytest.mark.parametrize("name", ["train", "compare"])
def test_help_states_the_recipes_defaults(name):
    helps = {option.name: option.help for option in COMMANDS[name].params}
    for setting in ("epochs", "hidden", "layers"):
        assert helps[setting].endswith(f"Default: {getattr(Recipe(), setting)}.")
    assert helps["model"].endswith(f"Default: {Recipe().model if name == 'train' else 'all'}.")


@pytest.mark.parametrize(
    ("name", "call", "keywords"),
    [
        ("train", learn.train, "seeds members teams permutations device compiled"),
        ("compare", learn.compare, "seeds members teams device"),
        ("compare", learn.leader_vs_rest, "seeds teams device"),
        ("explain", explain.evaluate, "segments"),
        ("patterns", patterns.contrast, "teams"),
        ("report", reports.pattern_report, "teams class_names"),
        ("transcribe", etl.transcribe, "model"),
        ("watch", etl.follow, "replay speed"),
    ],
)
def test_options_default_to_what_the_api_does(name, call, keywords):
    shown = {option.name: option.default for option in COMMANDS[name].params}
    parameters = inspect.signature(call).parameters
    for keyword in keywords.split():
        assert shown[keyword] == parameters[keyword].default, keyword


def test_each_answer_agrees_with_the_rows(trained, cli):
    def both(*arguments):
        arguments = (*arguments, "--study", "small")
        return answer(cli(*arguments)), pd.DataFrame(cli(*arguments, "--format", "json").rows)

    sentence, rows = both("predict", "simulated-01")
    assert f"as a whole, at {round(rows['expected'].iloc[-1], 2):g} " in sentence
    sentence, rows = both("explain", "simulated-01")
    best = rows.loc[(rows["after"] - rows["before"]).idxmax()]
    assert f"has {len(rows)} suggestions" in sentence
    assert f"from {best['before']:.3f} to {best['after']:.3f}" in sentence
    sentence, rows = both("patterns", "long-silences")
    assert f"{rows['count'].sum():,} in all" in sentence
    sentence, rows = both("patterns", "closed-loops", "--occurrences")
    assert f"{len(rows):,} occurrences" in sentence
    sentence, rows = both("patterns", "talk-share", "--by", "communication")
    assert sentence.startswith(f"Of {len(rows)} measures over 9 teams, {rows['found'].sum() or 'none'} go")


def test_scores_are_read_in_the_right_direction():
    rows = pd.DataFrame(
        {
            "target": "score",
            "model": ["typed", "linear", "rf"],
            "rmse": [3.0, 1.0, 1.5],
            "ensemble_rmse": [2.9, 0.9, 1.4],
            "chance": 2.0,
            "gap": [2, 0, 0.5],
            "gap_low": [1, 0, -0.1],
            "gap_high": [3, 0, 1],
            "p_value": [1, 0.01, 0.2],
            "skill": [False, True, False],
            "reason": ["does no better than guessing", None, "does no better than guessing, beyond luck"],
        }
    )
    assert comparison_view(rows).answer == (
        "For score, linear scores best: RMSE 1, where guessing gives 2. These teams cannot tell it from rf."
    )
    assert training_view(rows).answer.endswith("1 showed skill on teams that they had not seen: linear for score.")
    assert training_view(rows[:1]).answer.endswith("it does no better than guessing.")


@pytest.mark.parametrize(
    ("errors", "p_paired", "says"),
    [([1.5, 1], 0.01, "the rest's speech predicts"), ([1.5, 1], 0.2, "do not show"), ([4, 3], 0.01, "do not show")],
)
def test_a_side_is_better_only_if_it_beats_the_other_and_guessing(errors, p_paired, says):
    shared = {"target": "score", "model": "svr", "chance": 2, "p_value": 1, "teams": 9, "features": "timing"}
    rows = pd.DataFrame({"members": ["leader", "rest"], "rmse": errors, "p_paired": p_paired, **shared})
    assert says in sides_view(rows).answer
