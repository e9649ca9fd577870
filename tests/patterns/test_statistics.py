import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from teamdb import TeamdbError
from teamdb.etl import load, simulate
from teamdb.patterns import contrast
from teamdb.patterns.effects import effects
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


def clustered_table(random, effect=0.0):
    """8 to 20 teams of unequal size, whose labels and 20 measures each cluster by team and by recording."""
    team_of = np.repeat(np.arange(count := random.integers(8, 21)), random.integers(1, 4, count))
    recordings = np.repeat(np.arange(len(team_of)), random.integers(2, 9, len(team_of)))
    teams = team_of[recordings]

    def clustered(width):
        shared = random.normal(size=(count, width))[teams] + random.normal(0, 0.5, (len(team_of), width))[recordings]
        return shared + random.normal(0, 0.5, (len(teams), width))

    rating, values = clustered(1)[:, 0], clustered(20)
    high = rating > np.median(rating)
    values[:, 0] += effect * high
    values[:, 10:] = np.exp(values[:, 10:])
    values[(random.random((count, 20)) < 0.1)[teams]] = np.nan
    return values, high[None], teams, recordings


def test_with_no_effect_at_most_8_percent_of_500_clustered_tables_find_anything():
    random = np.random.default_rng(0)
    found = sum(effects(*clustered_table(random), permutations=1999)["found"].any() for _ in range(500))
    print(f"{found} of 500 tables")
    assert found <= 40


def test_a_real_effect_is_found_and_its_interval_covers_it():
    random = np.random.default_rng(1)
    rows = [effects(*clustered_table(random, 3), permutations=1999).iloc[0] for _ in range(100)]
    assert sum(row["found"] for row in rows) > 60
    assert sum(row["low"] < 3 / 1.5**0.5 < row["high"] for row in rows) >= 88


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
