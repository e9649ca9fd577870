from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from studies import final_ensemble, random_graphs

from teamdb import TeamdbError
from teamdb.behaviors import CLASSES
from teamdb.explain.editing.edits import apply
from teamdb.explain.editing.goal import Goal, choose_goal
from teamdb.explain.editing.search import Search
from teamdb.explain.editing.states import States
from teamdb.explain.editing.trial import Trial
from teamdb.explain.methods import greedy
from teamdb.explain.methods.cody import cody
from teamdb.explain.methods.example import example
from teamdb.explain.methods.matching import match_by_role
from teamdb.explain.methods.saliency import saliency
from teamdb.explain.methods.verified import verified
from teamdb.features import VOICE, Feature
from teamdb.learn.data.graphs import Column, Member
from teamdb.learn.data.recipe import Recipe
from teamdb.learn.models import MODELS
from teamdb.targets import Target

QUALITY, QUIET = Target("quality", scale=(1, 7)), Target("quiet")
CENTROIDS = {name: [0.3 if int(digit) else -0.3 for digit in f"{at:03b}"] for at, name in enumerate(CLASSES)}


def talking(seed, segments=1, windows=14):
    """Graphs with lengths of speech, overlap and voices."""
    graphs, random = random_graphs(seed, segments, windows), torch.Generator().manual_seed(seed)
    speaking = graphs.values[..., :1]
    voice = torch.rand(*graphs.present.shape, 3, generator=random).masked_fill(speaking != 1, torch.nan)
    speech_s = speaking * (1 + 2 * torch.rand(speaking.shape, generator=random))
    names = [
        ("timing", "speaking"),
        ("timing", "speech_s"),
        ("timing", "overlap_s"),
        *(("voice", one) for one in VOICE),
    ]
    return replace(
        graphs,
        values=torch.cat([speaking, speech_s, 0 * speaking, voice], -1),
        columns=tuple(Column(Feature(*name)) for name in names),
        members=(tuple(member._replace(thresholds=(0.5,) * 3) for member in graphs.members[0]),) * segments,
    )


def fitted(model, epochs):
    """Models of a value that rises as the team talks less and less loudly."""
    graphs = talking(0, 120)
    values = -(graphs.column("speaking") + graphs.column("loudness").nan_to_num(0)).nanmean((1, 2))
    graphs = replace(
        graphs, segments=tuple(replace(s, outcome=v) for s, v in zip(graphs.segments, values.tolist(), strict=True))
    )
    return final_ensemble(graphs, QUIET, Recipe(model, hidden=8, epochs=epochs), range(3))


@pytest.fixture(scope="module")
def ensemble():
    return fitted("typed", 30)


def search_for(ensemble, seed, gain, **more):
    graph = talking(seed)
    now = ensemble.scores(graph, QUIET).mean().item()
    return Search(Trial(graph, ensemble, Goal(QUIET, [now + gain])), centroids=CENTROIDS, **more)


@pytest.mark.parametrize("model", MODELS)
def test_scoring_edits_at_once_equals_scoring_each_edited_graph(model):
    search = search_for(fitted(model, 1), 5, 1)
    edits = (greedy.link_edits(search) + greedy.behavior_edits(search)[::7])[::3]
    one_by_one = [search.trial.ensemble.scores(apply(search.trial.graph, [edit]), QUIET) for edit in edits]
    torch.testing.assert_close(search.trial.each(edits), torch.cat(one_by_one, 1), atol=2e-5, rtol=0)


@given(st.integers(0, 1000), st.lists(st.integers(0, 1000), max_size=6), st.floats(0.5, 15))
def test_edits_keep_features_and_edges_consistent(seed, picks, length_s):
    graph = talking(seed)
    own, edits = States(graph), []
    places = np.argwhere(own.present)
    for t, slot in {tuple(places[pick % len(places)]) for pick in picks}:
        like = np.array([1, length_s, 5, 0.1, 0.1, 0.1], np.float32)
        edits.append(own.silence(t, slot) if own.speaking[t, slot] else own.speech(t, slot, like))
    edited = apply(graph, edits)
    speaking, speech_s, overlap_s = (
        edited.column("speaking") == 1,
        edited.column("speech_s"),
        edited.column("overlap_s"),
    )
    assert (speaking != (graph.column("speaking") == 1)).sum() == len(edits)
    assert torch.equal(edited.column("loudness").isnan(), ~speaking)
    assert torch.equal(speech_s > 0, speaking)
    assert not (overlap_s > speech_s + 1e-5).any()
    assert not (2 * overlap_s > overlap_s.nansum(-1, keepdim=True) + 1e-5).any()
    others = ~torch.eye(4, dtype=torch.bool)
    assert torch.equal(edited.broadcast, graph.present.unsqueeze(-1) & speaking.unsqueeze(-2) & others)


def test_algorithm_2_grows_the_prefix_and_returns_the_most_salient_difference(ensemble):
    search = search_for(ensemble, 1, 1)
    own, graph = search.trial.states, search.trial.graph
    assert example(replace(search, examples=[[own]] * 14)) == []
    t = 1 + int(np.argmax(own.present[1:].sum(1) >= 3))
    there = np.flatnonzero(own.present[t])
    better = apply(graph, [edit for edit in greedy.link_edits(search) if edit.t == t])
    (found,) = example(replace(search, examples=[[States(better)]] * 14))
    links = saliency(ensemble, better.prefix(t + 1), search.trial.goal).links
    assert (found.iterations, found.edits[0].t, found.edits[0].slot) == (t + 1, t, there[links[t, there].argmax()])

    switch = greedy.behavior_edits(search)[40]
    ((edit,),) = (one.edits for one in example(replace(search, examples=[[States(apply(graph, [switch]))]] * 14)))
    assert (edit.t, edit.slot, edit.change, edit.values.tolist()) == (
        switch.t,
        switch.slot,
        "voice",
        switch.values.tolist(),
    )


@pytest.mark.parametrize(
    ("method", "change"), [(greedy.topology, "stay_silent"), (greedy.behavior, "voice"), (cody, "stay_silent")]
)
def test_a_set_reaches_the_goal_and_no_smaller_one_does(ensemble, method, change):
    search = search_for(ensemble, 2, 1)
    candidates = greedy.behavior_edits(search) if change == "voice" else greedy.link_edits(search)
    best = search.trial.gains(search.trial.each(candidates)).mean(0).max().item()
    search = search_for(ensemble, 2, 1.3 * best)
    ((edits),) = (one.edits for one in method(search))
    assert (len(edits), {edit.change for edit in edits}) == (2, {change})
    assert search.trial.after(edits).reached
    assert not any(search.trial.after(some).reached for some in combinations(edits, 1))
    assert method(search_for(ensemble, 2, -1)) == []


def test_verified_keeps_what_helps_and_is_judged_by_other_seeds(ensemble):
    search = search_for(ensemble, 3, 1, roles=["role1", "role2"])
    own, edits = search.trial.states, greedy.link_edits(replace(search_for(ensemble, 3, 1)))

    def shown(change):
        return [[States(apply(own.graph, [edit for edit in edits if edit.change == change]))]] * 14

    found = verified(replace(search, examples=shown("stay_silent")))
    assert len(found) == 3
    assert all(one.judges == slice(2, None) and one.edits[0].slot in (1, 2) for one in found)
    gains = search.trial.gains(search.trial.each([one.edits[0] for one in found]))
    assert (gains > 0).all()
    assert gains[:2].mean(0).tolist() == sorted(gains[:2].mean(0).tolist(), reverse=True)
    assert verified(replace(search, examples=shown("speak"))) == []


def test_members_are_matched_by_role_and_then_by_how_much_they_talk():
    def team(roles, talk):
        graph = random_graphs(0, 1, members=len(roles))
        graph.present[:] = True
        graph.values[..., 0] = (torch.arange(6)[:, None] < torch.tensor(talk)).float()
        return States(replace(graph, members=(tuple(Member(str(slot), role) for slot, role in enumerate(roles)),)))

    theirs, ours = team(["nurse", "nurse", "surgeon", "student"], [1, 5, 2, 2]), team(["surgeon", "nurse"], [1, 1])
    assert match_by_role(theirs, ours) == {1: 1, 2: 0}
    assert match_by_role(theirs, team([None, None], [1, 4])) == {1: 1, 2: 0}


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


def test_speech_and_silence_change_the_outside_features_that_go_with_them():
    graph, random = talking(3), torch.Generator().manual_seed(0)
    speaking = graph.column("speaking")
    noise = torch.rand(speaking.shape, generator=random)
    outside = {
        "pitch": torch.where(speaking == 1, 100 + 50 * noise, torch.nan),
        "syllables": speaking * (noise > 0.5) * 7,
        "level_db": 30 + 30 * speaking + noise,
        "pulse": 70 + 10 * noise + 0 * speaking,
    }
    graph = replace(
        graph,
        values=torch.cat([graph.values, torch.stack(list(outside.values()), -1)], -1),
        columns=(*graph.columns, *(Column(Feature("other", name)) for name in outside)),
    )
    states = States(graph)
    for t, slot in np.argwhere(states.present):
        edit = states.silence(t, slot) if states.speaking[t, slot] else states.speech(t, slot)
        pitch, syllables, level_db, pulse = edit.values[-4:]
        assert pulse == states.values[t, slot, -1]
        if edit.change == "speak":
            assert (pitch >= 100, level_db >= 60) == (True, True)
        else:
            assert (np.isnan(pitch), syllables, level_db <= 31) == (True, 0, True)
