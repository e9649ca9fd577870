"""teamdb's networks as a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap

from teamdb.learn.data.graphs import Batch
from teamdb.learn.data.jobs import Job, Shape, Weights
from teamdb.learn.data.pooling import Totals, spans_of
from teamdb.learn.data.recipe import Recipe
from teamdb.learn.data.talk_shares import RECENT_WINDOWS
from teamdb.learn.networks.catalogue import build
from teamdb.learn.networks.network import Network
from teamdb.learn.networks.stacked_loop import StackedLoop
from teamdb.system.progress import Progress


@dataclass(frozen=True)
class Neural:
    recipe: Recipe
    stacks = True

    @property
    def passes(self) -> int:
        return self.recipe.epochs

    def fit(
        self, jobs: Sequence[Job], seeds: Sequence[int], device: torch.device, progress: Progress | None = None
    ) -> list[Weights]:
        untrained = partial(build, self.recipe, jobs[0].shape)
        return StackedLoop(untrained, self.recipe, jobs, seeds, device, regular=True).train(progress)

    def restore(self, weights: Weights, shape: Shape) -> "TrainedNetworks":
        with torch.random.fork_rng(devices=[]):
            return TrainedNetworks(build(self.recipe, shape).eval(), weights)


class TrainedNetworks:
    def __init__(self, network: Network, weights: Weights) -> None:
        self._network = network
        self._weights = weights
        self.short_cut = None if network.reach is None else BodyAndHead(network, weights, network.reach)

    def outputs(self, batch: Batch, *, prefixes: bool) -> Tensor:
        _, outputs = _for_each_seed(self._network, self._weights, batch, spans_of(batch, prefixes=prefixes))
        return outputs

    def embeddings(self, batch: Batch) -> Tensor:
        embeddings, _ = _for_each_seed(self._network, self._weights, batch)
        return embeddings


class BodyAndHead:
    """A network in its two halves, between which the totals of some windows can be swapped for others."""

    def __init__(self, network: Network, weights: Weights, reach: int) -> None:
        self._network = network
        self._body_weights = _under("body.", weights)
        self._head_weights = _under("head.", weights)
        self.looks_back = reach
        # An edit stays in the shares of recent talk for some windows, and each of those reaches onward.
        self.felt_onward = reach + (RECENT_WINDOWS - 1 if network.body.by_role else 0)

    def totals(self, batch: Batch, spans: Tensor | None = None) -> Totals:
        return _for_each_seed(self._network.body, self._body_weights, batch, spans)

    def read_out(self, summed: Totals) -> Tensor:
        head = partial(functional_call, self._network.head)
        _, outputs = vmap(head)(self._head_weights, (summed,))
        return outputs


def _for_each_seed(module: nn.Module, weights: Weights, *arguments: Any) -> Any:
    return vmap(lambda seed_weights: functional_call(module, seed_weights, arguments))(weights)


def _under(prefix: str, weights: Weights) -> Weights:
    return {name.removeprefix(prefix): weight for name, weight in weights.items() if name.startswith(prefix)}
