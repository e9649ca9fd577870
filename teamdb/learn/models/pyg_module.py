"""A user's own PyG module as a model. It gets the batches, the loss and the optimizer of teamdb's networks."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.func import functional_call

from teamdb.errors import TeamdbError
from teamdb.learn.data.graphs import Batch, edge_list
from teamdb.learn.data.jobs import Job, Shape, Weights
from teamdb.learn.data.recipe import Recipe
from teamdb.learn.networks.stacked_loop import StackedLoop
from teamdb.learn.networks.stacked_loss import one_by_one
from teamdb.system.progress import Progress

# From the numbers of inputs and outputs to a PyG module.
ModuleMaker = Callable[[int, int], nn.Module]


@dataclass(frozen=True)
class PyGModule:
    recipe: Recipe
    make: ModuleMaker
    # The module may draw from PyTorch's global generator, which two runs cannot share.
    stacks = False

    @property
    def passes(self) -> int:
        return self.recipe.epochs

    def fit(
        self, jobs: Sequence[Job], seeds: Sequence[int], device: torch.device, progress: Progress | None = None
    ) -> list[Weights]:
        (job,) = jobs
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.manual_seed(job.generator(*seeds).initial_seed())
            loop = StackedLoop(partial(self._build, job.shape), self.recipe, jobs, seeds, device, regular=False)
            return loop.train(progress)

    def restore(self, weights: Weights, shape: Shape) -> "TrainedModules":
        with torch.random.fork_rng(devices=[]):
            return TrainedModules(self._build(shape).eval(), weights)

    def _build(self, shape: Shape) -> nn.Module:
        return _OnDenseGraphs(self.make(shape.inputs, shape.outputs))


@dataclass(frozen=True)
class TrainedModules:
    """It scores whole segments alone, so it can be compared, but not stored or explained."""

    module: nn.Module
    weights: Weights
    short_cut = None

    def outputs(self, batch: Batch, *, prefixes: bool) -> Tensor:
        return one_by_one(self._outputs_of_seed, 1)(self.weights, batch)

    def embeddings(self, batch: Batch) -> Tensor:
        return self.outputs(batch, prefixes=False)

    def _outputs_of_seed(self, weights: Weights, batch: Batch) -> Tensor:
        _, outputs = functional_call(self.module, weights, (batch,))
        return outputs


class _OnDenseGraphs(nn.Module):
    """The module gives one row of outputs for each graph. Its `forward` takes any of `x`, `edge_index`, `edge_type`,
    `t` and `batch` by name, or else one `Data` that has them all."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, graph: Batch, *_unused: Tensor | None) -> tuple[Tensor, Tensor]:
        """As `Network.forward`, for whole segments alone."""
        present = graph.present.bool()
        # Segments that only pad a batch have no states, and the module never sees them.
        has_states = present.flatten(1).any(1)
        segment, t, _ = present.nonzero(as_tuple=True)
        edge_index, edge_type = edge_list(present, graph.broadcast, graph.identity)
        batch = (has_states.cumsum(0) - 1)[segment]
        output = self._call(x=graph.x[present], edge_index=edge_index, edge_type=edge_type, t=t, batch=batch)
        if output.dim() != 2 or len(output) != has_states.sum():
            raise TeamdbError(
                f"The module must give one row for each of {int(has_states.sum())} graphs, not {list(output.shape)}."
            )
        with_padding = output.new_zeros(len(has_states), output.shape[1]).index_put((has_states,), output)
        return with_padding.unsqueeze(1), with_padding.unsqueeze(1)

    def _call(self, **fields: Tensor) -> Tensor:
        from torch_geometric.data import Data

        named = inspect.signature(self.module.forward).parameters.keys() & fields.keys()
        if "x" in named:
            return self.module(**{name: fields[name] for name in named})
        return self.module(Data(**fields))
