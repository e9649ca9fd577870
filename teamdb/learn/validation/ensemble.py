"""One fold's trained seeds, with the encoder and objective that were fitted beside them.

Shapes use R seeds, S segments and T windows.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

from teamdb.learn.data.encoder import Encoder
from teamdb.learn.data.graphs import Batch, Graphs
from teamdb.learn.data.jobs import Shape, Weights
from teamdb.learn.data.objective import Objective
from teamdb.learn.data.recipe import Recipe
from teamdb.learn.models import learner_for
from teamdb.learn.models.learner import Learner, Predictor
from teamdb.targets import Target

STATES_AT_ONCE = 8_000
_OF_ENCODER = "encoder."


@dataclass(frozen=True)
class Ensemble:
    learner: Learner
    encoder: Encoder
    objective: Objective
    weights: Weights
    shape: Shape

    @cached_property
    def predictor(self) -> Predictor:
        return self.learner.restore(self.weights, self.shape)

    def outputs(self, graphs: Graphs) -> Tensor:
        """[R, S, outputs]: each seed's raw output for whole segments."""
        return self._in_parts(partial(self.predictor.outputs, prefixes=False), graphs)[:, :, 0]

    def scores(self, graphs: Graphs, target: Target) -> Tensor:
        """[R, S, levels]: each seed's probabilities for whole segments. A numeric target has one score, its value."""
        return self.objective.decode(self.outputs(graphs), target)

    def prefix_scores(self, graphs: Graphs, target: Target) -> Tensor:
        """[S, T, levels]: the seeds' mean scores for every prefix."""
        outputs = self._in_parts(partial(self.predictor.outputs, prefixes=True), graphs)
        return self.objective.decode(outputs, target).mean(0)

    def prefixes(self, graphs: Graphs) -> Tensor:
        """[S, T, any]: every prefix's embedding. Each seed has its own space, so they are joined at unit length."""
        by_seed = functional.normalize(self._in_parts(self.predictor.embeddings, graphs), dim=-1)
        return by_seed.permute(1, 2, 0, 3).flatten(2) / len(by_seed) ** 0.5

    def calibrated_on(self, validation: Graphs) -> Self:
        return replace(self, objective=self.objective.calibrated(self.outputs(validation), validation.outcomes))

    def _in_parts(self, predict: Callable[[Batch], Tensor], graphs: Graphs) -> Tensor:
        segments_at_once = max(1, STATES_AT_ONCE // graphs.present[0].numel())
        parts = zip(*(tensor.split(segments_at_once) for tensor in self.encoder(graphs)), strict=True)
        return torch.cat([predict(Batch(*part)) for part in parts], 1)

    def state(self) -> tuple[str, dict[str, Tensor]]:
        """The ensemble as JSON and tensors."""
        columns, of_encoder = self.encoder.state()
        fields = {
            "recipe": asdict(self.learner.recipe),
            "shape": self.shape,
            "objective": asdict(self.objective),
            "columns": columns,
        }
        return json.dumps(fields), self.weights | {_OF_ENCODER + name: value for name, value in of_encoder.items()}

    @classmethod
    def from_state(cls, text: str, tensors: dict[str, Tensor]) -> Self:
        fields = json.loads(text)
        weights = {name: value for name, value in tensors.items() if not name.startswith(_OF_ENCODER)}
        of_encoder = {name.removeprefix(_OF_ENCODER): tensors[name] for name in tensors.keys() - weights.keys()}
        return cls(
            learner_for(Recipe(**fields["recipe"])),
            Encoder.from_state(fields["columns"], of_encoder),
            Objective(**fields["objective"]),
            weights,
            Shape(*fields["shape"]),
        )
