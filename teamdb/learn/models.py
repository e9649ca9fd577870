"""The time-expanded networks."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from teamdb.errors import TeamdbError, nearest
from teamdb.learn import layers
from teamdb.learn.tensors import Batch

MODELS: dict[str, type[nn.Module]] = {"te-gcn": layers.GCN, "te-gat": layers.GAT, "te-gin": layers.GIN}


@dataclass(frozen=True)
class Recipe:
    """Everything that decides how a run is built and trained, apart from its data and its seed."""

    model: str = "te-gin"
    hidden: int = 32
    layers: int = 2
    epochs: int = 40
    batch_size: int = 32
    learning_rate: float = 0.01
    weight_decay: float = 0.05
    dropout: float = 0.3
    # The validation team picks the epoch to keep from those after this share of them.
    validate_from: float = 0.75

    def __post_init__(self) -> None:
        if self.model not in MODELS:
            raise TeamdbError(f"There is no model named {self.model}. {nearest(self.model, MODELS)}")
        for name in ("hidden", "layers", "epochs", "batch_size"):
            if getattr(self, name) < 1:
                raise TeamdbError(f"{name} must be at least 1.")


class Network(nn.Module):
    """Residual layers with layer norm, h ← norm(h + layer(h)), then the mean over states and a linear head."""

    def __init__(self, recipe: Recipe, features: int, outputs: int) -> None:
        super().__init__()
        self.read = nn.Linear(features, recipe.hidden)
        self.layers = nn.ModuleList(MODELS[recipe.model](recipe.hidden) for _ in range(recipe.layers))
        self.head = nn.Linear(recipe.hidden, outputs)

    def forward(self, graph: Batch, keep: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The embedding [S, T, H] and the output [S, T, outputs] of every prefix. The last is the whole segment's.

        `keep` [S, H] is the dropout mask. It comes from the caller so that each run in a stack has its own randomness.
        """
        h = self.read(graph.x).relu()
        for layer in self.layers:
            h = nn.functional.layer_norm(h + layer(h, graph).relu(), h.shape[-1:])
        # Edges only point forward in time, so a running mean gives every prefix's embedding.
        total = (graph.present.unsqueeze(-2) @ h).squeeze(-2).cumsum(1)
        embedding = total / graph.present.sum(2).cumsum(1).clamp(min=1).unsqueeze(-1)
        return embedding, self.head(embedding if keep is None else embedding * keep.unsqueeze(1))

    def initialize(self, generator: torch.Generator) -> None:
        """PyTorch's usual initial weights, drawn from the run's own generator."""
        for module in self.modules():
            if isinstance(module, nn.Linear):
                bound = module.in_features**-0.5
                for parameter in module.parameters():
                    nn.init.uniform_(parameter, -bound, bound, generator)
