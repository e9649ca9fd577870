from dataclasses import replace

import pytest
import torch
from sklearn.ensemble import RandomForestClassifier
from studies import final_ensemble, random_graphs

from teamdb.learn.data.encoder import Encoder
from teamdb.learn.data.recipe import Recipe
from teamdb.learn.models import MODELS, forest, learner_for
from teamdb.learn.networks import temporal
from teamdb.learn.validation import metrics
from teamdb.learn.validation.cross_validation import cross_validate
from teamdb.learn.validation.ensemble import Ensemble
from teamdb.learn.validation.task import Task
from teamdb.targets import Target

CPU = torch.device("cpu")
QUALITY = Target("quality", scale=(1, 3))

# The ratings paper's Table 2.
WITHOUT_TIME = {"linear", "mlp", "rf", "gcn", "gat", "gin"}
WITHOUT_TOPOLOGY = {"linear", "mlp", "rf", "lstm", "gru", "mha"}


def trained(model, target=QUALITY):
    graphs = random_graphs(0, segments=24)
    return final_ensemble(graphs, target, Recipe(model, hidden=8, epochs=2)), graphs


def test_there_are_the_papers_20_and_two_more():
    assert len(set(MODELS) - {"typed", "linear"}) == 20


@pytest.mark.parametrize("model", MODELS)
def test_a_model_uses_time_and_topology_as_table_2_says_and_is_causal(model):
    unstored, graphs = trained(model)
    ensemble = Ensemble.from_state(*unstored.state())

    def changes(**changed):
        return not torch.allclose(ensemble.outputs(replace(graphs, **changed)), ensemble.outputs(graphs), atol=1e-5)

    backward = {name: getattr(graphs, name).flip(1) for name in ("values", "present", "broadcast")}
    assert changes(**backward, identity=graphs.identity.flip(1).roll(1, 1)) == (model not in WITHOUT_TIME)
    assert changes(broadcast=torch.zeros_like(graphs.broadcast)) == (model not in WITHOUT_TOPOLOGY)
    assert changes(values=graphs.values + 0.5)

    # One pass gives what each prefix gives alone, so no window depends on a later one.
    at_once = ensemble.prefixes(graphs)
    for length in (1, 3, 6):
        torch.testing.assert_close(
            at_once[:, length - 1], ensemble.prefixes(graphs.prefix(length))[:, -1], atol=1e-4, rtol=1e-4
        )
    torch.testing.assert_close(
        ensemble.predictor.outputs(ensemble.encoder(graphs), prefixes=True)[:, :, -1],
        ensemble.outputs(graphs),
        atol=1e-4,
        rtol=1e-4,
    )


@pytest.mark.parametrize("model", MODELS)
def test_an_empty_slot_changes_nothing_and_every_model_can_regress(model):
    ensemble, graphs = trained(model, Target("score"))
    scores = ensemble.scores(graphs, Target("score"))
    assert (scores.shape, bool(scores.isfinite().all())) == ((2, 24, 1), True)
    pad = torch.nn.functional.pad
    wider = replace(
        graphs,
        values=pad(graphs.values, (0, 0, 0, 1), value=torch.nan),
        present=pad(graphs.present, (0, 1)),
        identity=pad(graphs.identity, (0, 1)),
        broadcast=pad(graphs.broadcast, (0, 1, 0, 1)),
    )
    torch.testing.assert_close(*(ensemble.outputs(one) for one in (graphs, wider)), atol=1e-4, rtol=1e-4)


@pytest.fixture
def everyone_present():
    graphs = random_graphs(0, members=1)
    graphs.present[:] = True
    return torch.randn(5, 6, 1, 4), Encoder.fit(graphs)(graphs)


@pytest.mark.parametrize(("ours", "theirs"), [(temporal.LSTM, torch.nn.LSTM), (temporal.GRU, torch.nn.GRU)])
def test_recurrence_equals_pytorchs(everyone_present, ours, theirs):
    (h, batch), ours, theirs = everyone_present, ours(4), theirs(4, 4, batch_first=True)
    of_state = torch.zeros(16) if ours.of_state.bias is None else ours.of_state.bias
    weights = (ours.of_input.weight, ours.of_state.weight, ours.of_input.bias, of_state)
    theirs.load_state_dict(dict(zip(theirs.state_dict(), weights, strict=True)))
    torch.testing.assert_close(ours(h, batch)[:, :, 0], theirs(h[:, :, 0])[0])


def test_attention_equals_pytorchs(everyone_present):
    (h, batch), ours, theirs = (
        everyone_present,
        temporal.SelfAttention(4),
        torch.nn.MultiheadAttention(4, 2, batch_first=True),
    )
    theirs.load_state_dict(dict(zip(theirs.state_dict(), ours.state_dict().values(), strict=True)))
    future = torch.ones(6, 6, dtype=torch.bool).triu(1)
    torch.testing.assert_close(ours(h, batch)[:, :, 0], theirs(*[h[:, :, 0]] * 3, attn_mask=future)[0])


def test_the_forest_as_tensors_equals_scikit_learns(monkeypatch):
    grown, fit = [], RandomForestClassifier.fit
    monkeypatch.setattr(RandomForestClassifier, "fit", lambda self, *rows: grown.append(self) or fit(self, *rows))
    ensemble, unseen = trained("rf")[0], random_graphs(5, segments=9)
    theirs = grown[-1].predict_proba(forest.rounded_summary(ensemble.encoder(unseen), prefixes=True)[:, -1].numpy())
    assert ensemble.outputs(unseen)[1].exp().numpy() == pytest.approx(theirs, abs=1e-4)


@pytest.mark.parametrize(
    "target", [Target("score"), QUALITY, Target("two", classes=(1, 2)), Target("three", classes=(1, 2, 3))]
)
def test_the_linear_model_learns_each_kind_of_target(target):
    graphs = random_graphs(0, segments=48, outcomes=target.levels or (1, 2, 3))
    graphs.values[..., 1] += 2 * torch.tensor(graphs.outcomes).view(-1, 1, 1)
    task = Task(target, graphs, [f"team{position // 8}" for position in range(48)])
    scores = cross_validate([task], learner_for(Recipe("linear")), [0, 1], CPU)[0].scores.numpy()
    figures = metrics.figure(task, scores)
    assert (figures > 0.8).all() if target.levels else (figures < 0.4 * metrics.chance(task)).all()
    assert not (scores[0] == scores[1]).all()
