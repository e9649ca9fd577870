from dataclasses import replace

import numpy as np
import pytest
import torch
from studies import random_graphs

from teamdb import TeamdbError
from teamdb.explain import explain
from teamdb.explain.edits import Edit, apply
from teamdb.explain.example import first_differences
from teamdb.explain.goal import choose_goal
from teamdb.explain.matching import match_by_role
from teamdb.explain.retrieval import Retriever
from teamdb.explain.saliency import speech_saliency
from teamdb.learn import graphs, prefixes
from teamdb.learn.tensors import Member
from teamdb.learn.weights import fold_that_scores
from teamdb.store.models import model_and_recording
from teamdb.targets import Target

QUALITY = Target("quality", scale=(1, 7))


@pytest.fixture
def setting(db, trained):
    model, recording = model_and_recording(db, "simulated-03", "communication", None, "small")
    fold = fold_that_scores(db, model, recording)
    goal = choose_goal(model.target, [], prefixes.ensure(db, model, fold))
    return model, fold, goal, graphs(db, "small", target="communication")


def test_suggestions_are_real_differences_from_better_examples_of_other_teams(db, trained):
    rows = explain(db, "simulated-03", "communication", study="small")
    assert len(rows) > 2
    assert (rows["evidence_recording"] != "simulated-03").all()
    assert (rows["evidence_outcome"] >= 6).all()
    assert (rows["start_s"] - rows["segment_start_s"] == rows["evidence_start_s"] % 360).all()
    assert (rows["helps"] == (rows["after"] > rows["before"])).all()
    stored = db.query(
        """
        MATCH (ours)<-[:CHANGES]-(s:Suggestion {study: 'small', recording: 'simulated-03'})-[:EVIDENCE]->(theirs)
        RETURN ours.role = theirs.role AND theirs.speaking = (s.change = 'speak') AND ours.speaking <> theirs.speaking
        """
    )
    assert stored.iloc[:, 0].tolist() == [True] * len(rows)


def test_retrieval_in_cypher_finds_the_nearest_good_prefix_of_equal_length(db, setting):
    model, fold, goal, everything = setting
    embeddings = fold.ensemble.prefixes(everything)[:, 9]
    held_out = {f"simulated-{team[-2:]}" for team in model.folds[fold.index]}
    mine = [row for row, s in enumerate(everything.segments) if s.recording == "simulated-03"]
    good = [row for row, s in enumerate(everything.segments) if s.recording not in held_out and s.outcome >= 6]
    nearest = [everything.segments[good[at]] for at in (embeddings[mine] @ embeddings[good].T).argmax(1)]
    found = [example.segments[0] for example in Retriever(db, model, fold, goal)(10, embeddings[mine])]
    assert [(s.recording, s.t, s.windows) for s in found] == [(s.recording, s.t, 10) for s in nearest]


def test_the_prefix_grows_until_it_differs_and_the_most_salient_difference_wins(setting):
    _, fold, goal, everything = setting
    graph = everything.take([0])
    values = graph.values.clone()
    there = graph.present[0, 5].nonzero().flatten()[:2]
    speaking = [str(column) for column in graph.columns].index("speaking")
    values[0, 5, there, speaking] = 1 - values[0, 5, there, speaking]
    example, asked = replace(graph, values=values), []

    def retrieve(length, _):
        asked.append(length)
        return [example.prefix(length)]

    (edit,) = first_differences(graph, fold.ensemble, goal, retrieve).values()
    saliency = speech_saliency(fold.ensemble, example.prefix(6), goal)
    assert (asked, edit.t, edit.slot) == ([1, 2, 3, 4, 5, 6], 5, there[saliency[5, there].argmax()])
    assert first_differences(graph, fold.ensemble, goal, lambda length, _: [graph.prefix(length)]) == {}


@pytest.mark.parametrize("seed", range(5))
def test_an_edit_keeps_features_and_edges_consistent(seed):
    graph, example = random_graphs(seed, 1), random_graphs(seed + 9, 1)
    for t, slot in (graph.present[0] & example.present[0]).nonzero().tolist():
        edited = apply(graph, Edit(t, slot, example, slot))
        speaking = edited.column("speaking") == 1
        assert speaking[0, t, slot] == example.column("speaking")[0, t, slot]
        assert torch.equal(edited.column("loudness").isnan(), ~speaking)
        others = ~torch.eye(4, dtype=torch.bool)
        assert torch.equal(edited.broadcast, graph.present.unsqueeze(-1) & speaking.unsqueeze(-2) & others)


def test_members_are_matched_by_role_and_then_by_how_much_they_talk():
    def team(roles, talk):
        graph = random_graphs(0, 1, members=len(roles))
        graph.present[:] = True
        graph.values[..., 0] = (torch.arange(6)[:, None] < torch.tensor(talk)).float()
        return replace(graph, members=(tuple(Member(str(slot), role) for slot, role in enumerate(roles)),))

    example, graph = team(["nurse", "nurse", "surgeon", "student"], [1, 5, 2, 2]), team(["surgeon", "nurse"], [1, 1])
    assert match_by_role(example, graph) == {1: 1, 2: 0}


def test_the_goal(caplog):
    assert choose_goal(QUALITY, [], [3, 6]).wanted == [7, 6]
    assert choose_goal(replace(QUALITY, better="low"), [], [2, 6]).wanted == [1, 2]
    assert choose_goal(QUALITY, ["4"], [4]).reached(5)
    assert choose_goal(QUALITY, [], [2, 5]).wanted == [5]
    assert "No other team was rated 6 or 7" in caplog.text
    assert str(choose_goal(Target("errors", better="low"), [], np.arange(8.0))) == "at most 1"
    with pytest.raises(TeamdbError, match="--toward"):
        choose_goal(Target("phase", classes=("a", "b")), [], ["a"])
    with pytest.raises(TeamdbError, match="9 is not an outcome"):
        choose_goal(QUALITY, ["9"], [4])
