"""One fold's trained seeds, with the encoder and objective that were fitted beside them."""

import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Self

import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap

from teamdb.learn.data.encoder import Encoder
from teamdb.learn.data.graphs import Batch, Graphs
from teamdb.learn.data.objective import Objective
from teamdb.learn.data.talk_shares import RECENT_WINDOWS
from teamdb.learn.models import Recipe, Shape, build
from teamdb.learn.networks.network import Network, Totals, whole
from teamdb.learn.networks.stacked_loop import Weights, over_runs
from teamdb.targets import Target

STATES_AT_ONCE = 8_000


@dataclass(frozen=True)
class Ensemble:
    """R stands for the number of seeds."""

    recipe: Recipe
    encoder: Encoder
    objective: Objective
    weights: Weights
    shape: Shape

    @cached_property
    def _network(self) -> nn.Module:
        with torch.random.fork_rng(devices=[]):
            return build(self.recipe, self.shape).eval()

    def run(self, batch: Batch, *, prefixes: bool = True) -> tuple[Tensor, Tensor]:
        """Each seed's embedding [R, S, T, H] and output [R, S, T, outputs] for every prefix, or for the last alone."""
        network, spans = self._network, None if prefixes else whole(batch)
        return over_runs(lambda weights: functional_call(network, weights, (batch, spans)), self.recipe)(self.weights)

    def totals(self, batch: Batch, spans: Tensor | None = None) -> Totals:
        """Each seed's `Body`, with R as the first dimension."""
        body = self._network.get_submodule("body")
        return vmap(lambda weights: functional_call(body, weights, (batch, spans)))(self._of("body."))

    def read_out(self, summed: Totals) -> Tensor:
        """[R, S, P, outputs]: each seed's `Head` on its own totals."""
        head = self._network.get_submodule("head")
        return vmap(lambda weights, own: functional_call(head, weights, (own,))[1])(self._of("head."), summed)

    @property
    def reach(self) -> tuple[int, int] | None:
        """How many windows back a state's layers look, and how many onward an edit is felt. None is no limit."""
        network = self._network
        if not isinstance(network, Network) or network.reach is None:
            return None
        return network.reach, network.reach + (RECENT_WINDOWS - 1) * network.body.by_role

    def _of(self, prefix: str) -> Weights:
        return {name.removeprefix(prefix): weight for name, weight in self.weights.items() if name.startswith(prefix)}

    def outputs(self, graphs: Graphs) -> Tensor:
        """[R, S, outputs]: each seed's raw output for whole segments."""
        return self._in_parts(graphs, prefixes=False, embeddings=False)[:, :, -1]

    def scores(self, graphs: Graphs, target: Target) -> Tensor:
        """[R, S, levels]: each seed's probabilities for whole segments. A numeric target has one column, its value."""
        return self.objective.decode(self.outputs(graphs), target)

    def prefix_scores(self, graphs: Graphs, target: Target) -> Tensor:
        """[S, T, levels]: the seeds' mean scores for every prefix."""
        return self.objective.decode(self._in_parts(graphs, prefixes=True, embeddings=False), target).mean(0)

    def prefixes(self, graphs: Graphs) -> Tensor:
        """[S, T, R * H]: every prefix's embedding. Each seed has its own space, so they are joined at unit length."""
        # A forest's seeds all have one embedding, its summary.
        seeds = slice(1 if self.recipe.is_forest else None)
        some = replace(self, weights={name: weight[seeds] for name, weight in self.weights.items()})
        unit = torch.nn.functional.normalize(some._in_parts(graphs, prefixes=True, embeddings=True), dim=-1)
        return unit.permute(1, 2, 0, 3).flatten(2) / len(unit) ** 0.5

    def _in_parts(self, graphs: Graphs, *, prefixes: bool, embeddings: bool) -> Tensor:
        rows = max(1, STATES_AT_ONCE // graphs.present[0].numel())
        parts = zip(*(tensor.split(rows) for tensor in self.encoder(graphs)), strict=True)
        return torch.cat([self.run(Batch(*part), prefixes=prefixes)[0 if embeddings else 1] for part in parts], 1)

    def state(self) -> tuple[str, dict[str, Tensor]]:
        """The ensemble as JSON and tensors."""
        columns, fitted = self.encoder.state()
        fields = {
            "recipe": self.recipe.settings(),
            "shape": self.shape,
            "objective": asdict(self.objective),
            "columns": columns,
        }
        return json.dumps(fields), {**self.weights, **{f"encoder.{name}": value for name, value in fitted.items()}}

    @classmethod
    def from_state(cls, text: str, tensors: dict[str, Tensor]) -> Self:
        fields = json.loads(text)
        fitted = {
            name.removeprefix("encoder."): value for name, value in tensors.items() if name.startswith("encoder.")
        }
        weights = {name: value for name, value in tensors.items() if not name.startswith("encoder.")}
        encoder = Encoder.from_state(fields["columns"], fitted)
        return cls(
            Recipe(**fields["recipe"]), encoder, Objective(**fields["objective"]), weights, Shape(*fields["shape"])
        )
