"""One fold's trained seeds, with the encoder and objective that were fitted beside them."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Self

import torch
from torch import Tensor
from torch.func import functional_call, vmap

from teamdb.learn.encoder import Encoder
from teamdb.learn.models import Network, Recipe
from teamdb.learn.objective import Objective
from teamdb.learn.tensors import Batch, Graphs
from teamdb.learn.trainer import Weights
from teamdb.targets import Target

_STATES_AT_ONCE = 8_000


@dataclass(frozen=True)
class Ensemble:
    """R stands for the number of seeds."""

    recipe: Recipe
    encoder: Encoder
    objective: Objective
    weights: Weights

    @cached_property
    def _network(self) -> Network:
        with torch.device("meta"):
            return Network(self.recipe, self.encoder.width, self.objective.outputs)

    def run(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each seed's embedding [R, S, T, H] and output [R, S, T, outputs] for every prefix, with gradients."""
        network = self._network
        return vmap(lambda weights: functional_call(network, weights, (batch,)))(self.weights)

    def scores(self, graphs: Graphs, target: Target) -> Tensor:
        """[R, S, levels]: each seed's probabilities for whole segments. A numeric target has one column, its value."""
        return self.objective.decode(self._in_parts(graphs, 1)[:, :, -1], target)

    def prefixes(self, graphs: Graphs) -> Tensor:
        """[S, T, R * H]: every prefix's embedding. Each seed has its own space, so they are joined at unit length."""
        unit = torch.nn.functional.normalize(self._in_parts(graphs, 0), dim=-1)
        return unit.permute(1, 2, 0, 3).flatten(2) / len(unit) ** 0.5

    def _in_parts(self, graphs: Graphs, which: int) -> Tensor:
        rows = max(1, _STATES_AT_ONCE // graphs.present[0].numel())
        parts = zip(*(tensor.split(rows) for tensor in self.encoder(graphs)), strict=True)
        return torch.cat([self.run(Batch(*part))[which] for part in parts], 1)

    def state(self) -> tuple[str, dict[str, Tensor]]:
        """The ensemble as JSON and tensors."""
        columns, fitted = self.encoder.state()
        fields = {"recipe": asdict(self.recipe), "objective": asdict(self.objective), "columns": columns}
        return json.dumps(fields), {**self.weights, **{f"encoder.{name}": value for name, value in fitted.items()}}

    @classmethod
    def from_state(cls, text: str, tensors: dict[str, Tensor]) -> Self:
        fields = json.loads(text)
        fitted = {
            name.removeprefix("encoder."): value for name, value in tensors.items() if name.startswith("encoder.")
        }
        weights = {name: value for name, value in tensors.items() if not name.startswith("encoder.")}
        encoder = Encoder.from_state(fields["columns"], fitted)
        return cls(Recipe(**fields["recipe"]), encoder, Objective(**fields["objective"]), weights)
