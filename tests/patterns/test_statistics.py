import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from studies import CASES

from teamdb import TeamdbError
from teamdb.etl import load, simulate
from teamdb.patterns import contrast, pattern
from teamdb.patterns.residuals import fit, transitions


def residuals(*tables, repeats):
    rows = [
        {"recording": number, "source": source, "target": target, "count": count}
        for number, table in enumerate(tables)
        for (source, target), count in np.ndenumerate(np.array(table))
        if count
    ]
    return transitions(rows, repeats=repeats).set_index(["source", "target"])


def test_bakeman_and_queras_counts():
    table = residuals(
        [[1, 3, 4, 6, 2], [6, 2, 4, 0, 2], [4, 1, 9, 4, 1], [5, 2, 2, 3, 3], [0, 5, 1, 2, 2]], repeats=True
    )
    found = table.loc[[(4, 1), (0, 3)], ["expected", "z", "yules_q"]].to_numpy()
    assert found == pytest.approx(np.array([[1.7568, 2.898, 0.75], [3.2432, 1.9364, 0.5312]]), abs=1e-3)


def test_the_impossible_diagonal_makes_no_pattern():
    assert residuals(50 * (1 - np.eye(3)), repeats=False)["z"].tolist() == [0] * 6
    row = residuals([[0, 20, 5, 5], [18, 0, 6, 4], [6, 5, 0, 9], [6, 3, 9, 0]], repeats=False).loc[0, 1]
    assert (row["expected"], row["z"]) == pytest.approx((13.990, 3.198), abs=1e-3)


@pytest.mark.parametrize("table", [[[0, 9], [8, 0]], [[0, 7, 4], [7, 0, 0], [4, 0, 0]]])
def test_nothing_is_testable_where_the_totals_fix_the_counts(table):
    found = residuals(table, repeats=False)
    assert found["z"].isna().all()
    assert found["reason"].notna().all()


def test_recordings_that_differ_in_their_totals_make_no_pattern_together():
    assert residuals([[81, 9], [9, 1]], [[1, 9], [9, 81]], repeats=True)[["z", "yules_q"]].abs().max(axis=None) == 0


@given(arrays(int, (4, 4), elements=st.integers(0, 40)), st.booleans())
def test_expected_counts_keep_the_totals(counts, repeats):
    counts = (counts + np.eye(4, k=1)) * (repeats | ~np.eye(4, dtype=bool))
    expected, factor = fit(counts, repeats=repeats)
    for axis in (0, 1):
        assert expected.reshape(4, 4).sum(axis) == pytest.approx(counts.sum(axis), abs=1e-5)
    assert (expected - np.square(factor).sum(1) > -1e-5).all()


def test_the_demos_planted_causes_are_found(db, folder):
    load(db, simulate(folder, name=folder.name))
    table = contrast(db, ["communication", "situational_awareness", "leadership"], study=folder.name)
    found = table[table["found"]].set_index(["target", "pattern", "of"])["d"].to_dict()
    assert found["communication", "transitions", "head_surgeon > scrub_nurse"] > 1
    assert found["situational_awareness", "talk-share", "circulator"] < -0.5
    assert found["leadership", "behavior-profile", "head_surgeon > Dominant-Aggressive"] < -1
    with_technician = table.query("pattern == 'transitions' and of == 'technician > head_surgeon'")["teams"]
    assert set(with_technician) == {
        db.query("MATCH (m:Member {study: $s, role: 'technician'}) RETURN m", s=folder.name).size
    }


def test_classes_are_each_set_against_the_rest(db, ami, cli):
    rows = cli("patterns", "talk-share", "--study", ami, "--by", "phase", "--format", "json").rows
    assert (len(rows), {row["teams"] for row in rows}, {row["spans"] for row in rows}) == (16, {25}, {98})
    assert (rows[0]["group"], rows[0]["of"], rows[0]["found"]) == ("kickoff", "project_manager", True)


def test_too_few_teams_are_refused(db, folder):
    load(db, simulate(folder, teams=3, name=folder.name))
    with pytest.raises(TeamdbError, match="at least 4 teams"):
        contrast(db, "communication", study=folder.name)


@pytest.mark.parametrize(
    ("case", "target", "name"),
    [("gini-from-length", "long", "balance"), ("gini-from-length", "duration_min", "balance")]
    + [("site-and-size", target, None) for target in ("by_size", "by_length", "noise")],
)
def test_nothing_is_credited_with_what_length_or_size_explains(db, case, target, name):
    load(db, CASES / case / "study", study=case)
    table = contrast(db, target, name, study=case)
    assert len(table) >= 4
    assert not table["found"].any()


def test_without_roles_each_pattern_is_tested_for_the_team(db, shared):
    load(db, shared / "gap", corpus="gap", study="gap-contrasts")
    table = contrast(db, "ags", study="gap-contrasts")
    of_team = table[table["of"] == "the team"].set_index("pattern")
    assert set(of_team.index) >= {"talk-share", "transitions", "takeovers", "backchannels", "response-latency"}
    assert (of_team.loc["takeovers", "teams"], of_team.loc["talk-share", "measure"]) == (28, "largest_share")
    assert ((table["low"] > 0) | (table["high"] < 0)).tolist() == (table["p_value"] < 0.05).tolist()

    takeovers = pattern(db, "takeovers", study="gap-contrasts").groupby("recording")["count"].sum()
    minutes = db.query("MATCH (r:Recording {study: 'gap-contrasts'}) RETURN r.windows / 4.0 AS m ORDER BY r.name")["m"]
    middle = of_team.loc["takeovers", ["mean", "rest_mean"]].mean()
    assert middle == pytest.approx((takeovers.to_numpy() / minutes).mean())
