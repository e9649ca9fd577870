"""A user's own PyG module, given the batches that teamdb's models get."""

import inspect

import torch
from torch import Tensor, nn
from torch_geometric.data import Data

from teamdb.errors import TeamdbError
from teamdb.learn.data.graphs import Batch, edge_list


class Foreign(nn.Module):
    """The module gives one row of outputs for each graph. Its `forward` takes any of `x`, `edge_index`, `edge_type`,
    `t` and `batch` by name, or else one `Data` that has them all."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, graph: Batch, *_unused: Tensor | None) -> tuple[Tensor, Tensor]:
        """As `Network.forward`, for whole segments alone."""
        present = graph.present.bool()
        filled = present.flatten(1).any(1)
        segment, t, _ = present.nonzero(as_tuple=True)
        edge_index, edge_type = edge_list(present, graph.broadcast, graph.identity)
        batch = (filled.cumsum(0) - 1)[segment]
        fields = {"x": graph.x[present], "edge_index": edge_index, "edge_type": edge_type, "t": t, "batch": batch}
        taken = inspect.signature(self.module.forward).parameters.keys() & fields.keys()
        output = self.module(**{name: fields[name] for name in taken}) if "x" in taken else self.module(Data(**fields))
        if output.dim() != 2 or len(output) != filled.sum():
            raise TeamdbError(
                f"The module must give one row for each of {int(filled.sum())} graphs, not {list(output.shape)}."
            )
        whole = output.new_zeros(len(filled), output.shape[1]).index_put((torch.nonzero(filled)[:, 0],), output)
        return whole.unsqueeze(1), whole.unsqueeze(1)
