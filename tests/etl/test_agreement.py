import numpy as np
import pytest
from studies import CASES, TALK, write

from teamdb.etl import check
from teamdb.etl.agreement import COLUMNS, icc


def test_every_span_with_two_raters_counts():
    agreement = check(CASES / "icc-pairs/study").agreement
    (row,) = agreement.to_dict("records")
    assert list(agreement) == COLUMNS
    assert row["spans"] == 19
    assert row["icc_single"] < 0.2


@pytest.mark.parametrize(("spans", "raters"), [(2, 2), (3, 7), (30, 3)])
def test_a_complete_table_gives_shrout_and_fleiss_values(spans, raters):
    random = np.random.default_rng(0)
    table = random.normal(size=(spans, 1)) + random.normal(size=raters) + random.normal(size=(spans, raters))
    bms, jms = raters * table.mean(1).var(ddof=1), spans * table.mean(0).var(ddof=1)
    residuals = table - table.mean(1, keepdims=True) - table.mean(0) + table.mean()
    ems = np.square(residuals).sum() / (spans - 1) / (raters - 1)
    single = (bms - ems) / (bms + (raters - 1) * ems + raters * (jms - ems) / spans)
    assert icc(table) == pytest.approx((single, (bms - ems) / (bms + (jms - ems) / spans)))


def test_changing_pairs_recover_the_true_icc():
    random = np.random.default_rng(0)
    table = random.normal(0, 2**0.5, (3000, 1)) + random.normal(size=300) + random.normal(size=(3000, 300))
    table[random.random(table.shape).argsort(1) >= 2] = np.nan
    assert icc(table) == pytest.approx((2 / 4, 2 / 3), abs=0.04)


def test_raters_who_each_rate_once_give_the_one_way_icc():
    pairs = np.array([[1, 2], [4, 6], [7, 7]])
    table = np.full((3, 6), np.nan)
    table[np.repeat(range(3), 2), range(6)] = pairs.ravel()
    between, within = 2 * pairs.mean(1).var(ddof=1), pairs.var(1, ddof=1).mean()
    assert icc(table) == pytest.approx(((between - within) / (between + within), (between - within) / between))


def test_classes_are_compared_on_every_span_with_two_raters(folder):
    rated = ["a,0,1,x", "b,0,1,x", "a,1,2,y", "b,1,2,y", "a,2,3,x", "c,2,3,y", "b,3,4,x", "c,3,4,y", "d,4,5,x"]
    write(folder, {"a.csv": TALK, "ratings.csv": "\n".join(["rater,start,end,phase", *rated])})
    assert check(folder).agreement[["raters", "spans", "agreeing"]].to_numpy().tolist() == [[3, 4, 0.5]]
