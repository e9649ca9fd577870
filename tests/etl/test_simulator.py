import numpy as np
import pytest
from studies import write

from teamdb import TeamdbError
from teamdb.etl import simulate
from teamdb.etl.prepare import prepare
from teamdb.etl.simulator import rule
from teamdb.learn import graphs


def digests(folder, seed):
    return [graph.digest for graph in prepare(simulate(folder, teams=2, seed=seed), {}).graphs]


def test_a_seed_gives_one_study(tmp_path):
    assert digests(tmp_path / "a", 1) == digests(tmp_path / "b", 1) != digests(tmp_path / "a", 2)


def test_the_study_has_the_papers_shape(tmp_path):
    prepared = prepare(simulate(tmp_path), {})
    assert (prepared.study.simulated, len(prepared.graphs), len(prepared.study.targets)) == (True, 15, 5)
    assert {len(graph.members) for graph in prepared.graphs} == {4, 5, 6}
    for graph in prepared.graphs:
        assert len({rating["rater"] for rating in graph.ratings}) == 3
        assert len(graph.states) < len(graph.members) * graph.properties["windows"]


@pytest.mark.parametrize("dimension", rule.WEIGHTS)
def test_ratings_follow_the_rule_applied_to_the_loaded_graph(db, trained, dimension):
    found = graphs(db, "small", target=dimension)
    measures = [found.column(name).nan_to_num(0).numpy() for name in ("speech_s", "loudness", "hnr")]
    true = []
    for row, members in enumerate(found.members):
        shares = rule.causes([m.role for m in members], *(values[row, :, : len(members)] for values in measures))
        true.append(rule.true_rating(rule.WEIGHTS[dimension], shares))
    assert np.corrcoef(true, [segment.outcome for segment in found.segments])[0, 1] > 0.9


def test_a_users_folder_is_not_overwritten(tmp_path):
    with pytest.raises(TeamdbError, match="not a simulated study"):
        simulate(write(tmp_path, {"ratings.csv": "mine"}))
    assert (tmp_path / "ratings.csv").read_text() == "mine"
