from dataclasses import replace

import pytest
import torch
from studies import random_graphs
from torch_geometric.nn import SAGEConv, global_mean_pool

from teamdb import TeamdbError
from teamdb.learn.data.encoder import Encoder
from teamdb.learn.data.jobs import Examples, Job
from teamdb.learn.data.objective import Objective, loss
from teamdb.learn.data.recipe import Recipe
from teamdb.learn.engine import scheduler
from teamdb.learn.engine.devices import choose_device
from teamdb.learn.engine.scheduler import fit
from teamdb.learn.models.neural import Neural
from teamdb.learn.models.pyg_module import PyGModule
from teamdb.learn.networks import step_capture
from teamdb.learn.networks.catalogue import NETWORKS
from teamdb.learn.validation.task import plan_folds
from teamdb.system.progress import Progress
from teamdb.targets import Target

NEURAL = list(NETWORKS)
CPU = torch.device("cpu")
QUALITY = Target("quality", scale=(1, 7))


def examples(seed, segments):
    graphs = random_graphs(seed, segments)
    outcomes = [segment.outcome for segment in graphs.segments]
    return Examples(Encoder.fit(graphs)(graphs), Objective.fit(QUALITY, outcomes).encode(outcomes))


JOBS = [Job("a", examples(0, 15), examples(1, 3)), Job("b", examples(2, 11), examples(3, 5)), Job("c", examples(4, 9))]


GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def outputs(recipe, job, weights, seed=0):
    """Runs are compared by these: Adam turns rounding noise into steps for weights that have no effect on them."""
    return Neural(recipe).restore(weights, job.shape).outputs(job.training.graphs, prefixes=True)[seed]


def trained_outputs(recipe, device, module=None):
    learner = PyGModule(recipe, module) if module else Neural(recipe)
    trained = fit(JOBS, learner, [0, 1], choose_device(device))
    return [
        learner.restore(weights, job.shape).outputs(job.training.graphs, prefixes=True)[1]
        for job, weights in zip(JOBS, trained, strict=True)
    ]


@pytest.mark.parametrize("model", NEURAL)
def test_a_run_ends_the_same_alone_as_in_a_stack_of_folds_and_seeds(model):
    recipe = Recipe(model, hidden=8, epochs=4, batch_size=8, mixed_precision=False)
    stacked = Neural(recipe).fit(JOBS, [0, 1, 2], CPU)
    for job, together in zip(JOBS, stacked, strict=True):
        (alone,) = fit([job], Neural(recipe), [1], CPU)
        torch.testing.assert_close(outputs(recipe, job, together, 1), outputs(recipe, job, alone), atol=2e-3, rtol=1e-3)
        assert not torch.allclose(together["body.read.weight"][0], together["body.read.weight"][1])


@GPU
@pytest.mark.parametrize("model", [*NEURAL, "blstm"])
def test_a_gpu_gives_the_cpus_results(model):
    recipe = Recipe(model, hidden=8, epochs=4, batch_size=8, mixed_precision=False)
    torch.testing.assert_close(trained_outputs(recipe, "cuda"), trained_outputs(recipe, "cpu"), atol=2e-3, rtol=1e-2)


@GPU
@pytest.mark.parametrize("model", [*NEURAL, "blstm"])
def test_a_gpu_repeats_itself_with_the_default_settings(model):
    first, again = (trained_outputs(Recipe(model, epochs=2), "cuda") for _ in range(2))
    torch.testing.assert_close(first, again, atol=0, rtol=0)


class Sage(SAGEConv):
    def forward(self, x, edge_index, batch):
        return global_mean_pool(super().forward(x, edge_index), batch)


@GPU
def test_a_users_module_gives_the_cpus_results_on_a_gpu():
    recipe = Recipe("sage", epochs=4, batch_size=8)
    on_gpu, on_cpu = (trained_outputs(recipe, device, Sage) for device in ("cuda", "cpu"))
    torch.testing.assert_close(on_gpu, on_cpu, atol=2e-3, rtol=1e-2)


@GPU
def test_a_compiled_step_gives_the_cpus_results():
    recipe = Recipe(hidden=8, epochs=4, batch_size=8, mixed_precision=False, compiled=True)
    torch.testing.assert_close(trained_outputs(recipe, "cuda"), trained_outputs(recipe, "cpu"), atol=2e-3, rtol=1e-2)


@GPU
def test_a_thread_for_each_gpu_gives_the_results_of_one(monkeypatch):
    recipe = Recipe(hidden=8, epochs=4, batch_size=8, mixed_precision=False)
    on_one = trained_outputs(recipe, "cuda:0")
    monkeypatch.setattr(
        scheduler, "each_of", lambda device: [torch.device("cuda", n % torch.cuda.device_count()) for n in range(3)]
    )
    torch.testing.assert_close(trained_outputs(recipe, "cuda"), on_one, atol=2e-3, rtol=1e-2)


@pytest.mark.parametrize(
    ("model", "mixed"), [*((name, True) for name in [*NEURAL, "blstm"] if "+" not in name), ("typed", False)]
)
def test_a_traced_step_gives_the_same_weights_also_for_a_later_stack(model, mixed, monkeypatch):
    recipe = Recipe(model, hidden=8, epochs=2, batch_size=8, mixed_precision=mixed)
    jobs, traces = [JOBS[0], Job("other rows", examples(7, 15))], {}
    monkeypatch.setattr(step_capture, "_traces", traces)
    plain = [Neural(recipe).fit([job], [0, 1], CPU) for job in jobs]
    assert not traces
    monkeypatch.setattr(step_capture, "_WORTH_TRACING", 0)
    torch.testing.assert_close([Neural(recipe).fit([job], [0, 1], CPU) for job in jobs], plain, atol=0, rtol=0)
    assert len(traces) == 1


def test_worker_processes_give_this_processs_weights(monkeypatch):
    monkeypatch.setattr("teamdb.system.workers.local_count", lambda: 2)
    recipe, progress = Recipe(hidden=8, epochs=3), Progress("", 0)
    here, there = (list(fit(JOBS, Neural(recipe), [0, 1], CPU, progress, states=states)) for states in (0, 10**9))
    torch.testing.assert_close(here, there, atol=0, rtol=0)
    assert progress.done == 2 * 3 * 2 * len(JOBS)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=GPU)])
@pytest.mark.parametrize("model", ["typed", "te-gat", "gin+mha", "tgn"])
def test_mixed_precision_follows_full_precision(model, device):
    recipes = [Recipe(model, hidden=8, epochs=2, mixed_precision=mixed) for mixed in (False, True)]
    full, mixed = (outputs(one, JOBS[0], *fit(JOBS[:1], Neural(one), [0], choose_device(device))) for one in recipes)
    torch.testing.assert_close(full, mixed, atol=0.1, rtol=0)


def test_the_compilers_forms_give_the_same_outputs(monkeypatch):
    recipe = Recipe(hidden=8, epochs=2)
    (weights,) = fit(JOBS[:1], Neural(recipe), [0], CPU)
    plain = outputs(recipe, JOBS[0], weights)
    monkeypatch.setattr(torch.compiler, "is_compiling", lambda: True)
    torch.testing.assert_close(outputs(recipe, JOBS[0], weights), plain)


def test_it_trains_exactly_the_epochs_asked_and_leaves_global_randomness_alone():
    progress, state = Progress("", 0), torch.get_rng_state()
    list(fit(JOBS, Neural(Recipe(epochs=3, hidden=4)), [0, 1], CPU, progress))
    assert progress.done == 3 * 2 * len(JOBS)
    assert torch.equal(torch.get_rng_state(), state)


def test_the_ordinal_loss_is_weighted_cross_entropy_plus_expected_distance():
    objective = Objective.fit(QUALITY, [1, 1, 1, 2, 5, 5])
    p = torch.tensor([[0.2, 0.5, 0.3]])
    assert loss(p.log(), objective.encode([2])).item() == pytest.approx(2 * (0.6931 + 0.2 * 1 + 0.3 * 3), abs=1e-3)
    assert objective.decode(p.log(), QUALITY)[0].tolist() == pytest.approx([0.2, 0.5, 0, 0, 0.3, 0, 0])
    unordered = Objective.fit(Target("phase", classes=("a", "b", "c")), ["a", "b", "c"])
    assert loss(p.log(), unordered.encode(["b"])).item() == pytest.approx(0.6931, abs=1e-3)


def test_an_unmeasured_value_is_neither_zero_nor_the_mean():
    graphs = random_graphs(0)
    encoder, inputs = Encoder.fit(graphs), []
    for loudness in (torch.nan, 0.0, encoder.centre[1]):
        values = graphs.values.clone()
        values[0, 0, 0, 1] = loudness
        inputs.append(tuple(encoder(replace(graphs, values=values)).x[0, 0, 0].tolist()))
    assert len(set(inputs)) == 3


def test_each_team_is_held_out_once_and_never_validates_its_own_fold():
    for teams, count in ((25, 25), (41, 10)):
        folds = plan_folds([f"t{n}" for n in range(teams)])
        assert len(folds) == count
        assert len([team for fold in folds for team in fold.held_out]) == teams
        assert not any(set(fold.held_out) & set(fold.validating) for fold in folds)
    with pytest.raises(TeamdbError, match="at least 3 teams"):
        plan_folds(["a", "b", "a"])


def test_an_absent_device_is_refused():
    for name in ("cuda:99", "abacus"):
        with pytest.raises(TeamdbError, match=name):
            choose_device(name)
