"""Prefix embeddings and the counterfactual search, beside building and scoring one PyG graph at a time."""

from collections.abc import Iterator

import stock
import torch
from harness import at_its_best, row, timed
from torch_geometric.data import Batch

import teamdb
from teamdb.explain.editing.edits import apply
from teamdb.explain.evaluation import sample
from teamdb.explain.methods import greedy
from teamdb.explain.methods.verified import verified
from teamdb.learn import graphs
from teamdb.learn.validation.ensemble import Ensemble
from teamdb.store.reading.catalog import find_study
from teamdb.store.reading.models import find_model

_SAMPLED = 5


def _networks(ensemble: Ensemble) -> list[stock.Stock]:
    seeds = range(len(ensemble.weights["head.patience"]))
    return [stock.Stock(ensemble.learner.recipe, ensemble.shape).with_weights(ensemble.weights, seed) for seed in seeds]


@torch.no_grad()
def rows(db: teamdb.Database, name: str, target: str, toward: list[str]) -> Iterator[dict]:
    explainer, search = next(sample(db, find_model(db, find_study(db, name), target, None), toward, 3))
    trial, ensemble = search.trial, search.trial.ensemble
    networks, everything = _networks(ensemble), graphs(db, name, target=target)

    def one_pass_each() -> torch.Tensor:
        batch, embeddings = ensemble.encoder(everything.take(range(_SAMPLED))), []
        for whole in (stock.data(batch, at, True) for at in range(_SAMPLED)):
            for prefix in (whole.subgraph(whole.t <= t) for t in range(everything.present.shape[1])):
                embeddings.append(torch.stack([network.embed(prefix).mean(0) for network in networks]))
        return torch.nn.functional.normalize(torch.stack(embeddings), dim=-1).flatten(1) / len(networks) ** 0.5

    ours, theirs = timed(lambda: ensemble.prefixes(everything)), at_its_best(lambda: timed(one_pass_each), 1)
    torch.testing.assert_close(ours.result[:_SAMPLED].flatten(0, 1), theirs.result, atol=1e-4, rtol=0)
    yield row("All prefix embeddings", name, ours, "a PyG pass for each", theirs, len(everything) / _SAMPLED)

    def graph_for_each() -> torch.Tensor:
        built = (Batch.from_data_list([stock.data(ensemble.encoder(apply(trial.graph, [e])), 0, True)]) for e in edits)
        return torch.stack([torch.cat([network(graph) for network in networks]) for graph in built], 1)

    def best(work):
        return min((timed(work) for _ in range(3)), key=lambda one: one.seconds)

    edits = greedy.link_edits(search)
    ours, theirs = best(lambda: trial.after([]).each(edits)), at_its_best(lambda: timed(graph_for_each))
    torch.testing.assert_close(
        ours.result, ensemble.objective.decode(theirs.result, trial.goal.target), atol=1e-3, rtol=0
    )
    yield row(f"Scoring a segment's {len(edits)} edits", name, ours, "a PyG graph for each", theirs)
    yield row("A segment's search, with retrieval", name, best(lambda: verified(explainer.searches(trial.graph)[0])))
