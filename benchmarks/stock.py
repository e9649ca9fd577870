"""teamdb's networks as a PyG user would write them. With the same weights they give the same outputs."""

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch as PyGBatch
from torch_geometric.data import Data
from torch_geometric.nn import GATConv, GINConv, RGCNConv
from torch_geometric.utils import scatter

from teamdb.learn.data import talk_shares
from teamdb.learn.data.graphs import Batch, edge_list
from teamdb.learn.data.jobs import Shape
from teamdb.learn.data.recipe import Recipe
from teamdb.learn.networks.network import Graded


def data(graphs: Batch, row: int, typed: bool, **more: Tensor) -> Data:
    present = graphs.present[row].bool()
    edge_index, edge_type = edge_list(present[None], graphs.broadcast[row, None], graphs.identity[row, None])
    x = torch.cat([graphs.x[row], graphs.talk_shares[row]], -1) if typed else graphs.x[row]
    t, slot = present.nonzero(as_tuple=True)
    role = torch.cat([torch.full((len(present[0]), 1), 0.5), graphs.roles[row]], -1).argmax(-1)
    return Data(x=x[present], edge_index=edge_index, edge_type=edge_type, role=role[slot], t=t, **more)


class Stock(nn.Module):
    """It scores whole segments alone, which is less work than teamdb's training does."""

    def __init__(self, recipe: Recipe, shape: Shape) -> None:
        super().__init__()
        width, self.typed, self.groups = recipe.hidden, recipe.model == "typed", 1 + shape.roles
        layer = {
            "te-gin": lambda: GINConv(nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))),
            "te-gat": lambda: GATConv(width, width),
            "typed": lambda: RGCNConv(width, width, 2, aggr="add"),
        }[recipe.model]
        self.read = nn.Linear(shape.inputs + talk_shares.INPUTS * self.typed, width)
        self.layers, self.dropout = nn.ModuleList(layer() for _ in range(recipe.layers)), nn.Dropout(recipe.dropout)
        last = Graded if self.typed and shape.ordered else nn.Linear
        self.last = last(width * (2 * self.groups if self.typed else 1), shape.outputs)

    def embed(self, graphs: Data) -> Tensor:
        h = self.read(graphs.x).relu()
        for layer in self.layers:
            heard = layer(h, graphs.edge_index, graphs.edge_type) if self.typed else layer(h, graphs.edge_index)
            h = nn.functional.layer_norm(h + heard.relu(), h.shape[-1:])
        return h

    def forward(self, graphs: PyGBatch) -> Tensor:
        h, count = self.embed(graphs), graphs.num_graphs
        if not self.typed:
            return self.last(self.dropout(scatter(h, graphs.batch, 0, count, "mean")))
        powers = torch.cat([h, h * h], -1)
        everyone = scatter(powers, graphs.batch, 0, count, "mean").unsqueeze(1)
        roles = scatter(powers, graphs.batch * self.groups + graphs.role, 0, count * self.groups, "mean")
        mean, square = torch.cat([everyone, roles.unflatten(0, (count, -1))[:, 1:]], 1).chunk(2, -1)
        pooled = torch.cat([mean, ((square - mean.square()).clamp(min=0) + 1e-3).sqrt()], -1).flatten(1)
        return self.last(self.dropout(pooled) / (2 * self.groups) ** 0.5)

    def with_weights(self, weights: dict[str, Tensor], seed: int) -> "Stock":
        """Take over one seed of a trained `typed` ensemble."""
        own = {name.partition(".")[2]: weight[seed] for name, weight in weights.items()}
        state = {name: weight for name, weight in own.items() if name.startswith(("read", "last"))}
        for at in range(len(self.layers)):
            name = f"layers.{at}"
            state[f"{name}.weight"] = torch.stack([own[f"{name}.heard.weight"].T, own[f"{name}.before.weight"].T])
            state |= {f"{name}.root": own[f"{name}.own.weight"].T, f"{name}.bias": own[f"{name}.own.bias"]}
        self.load_state_dict(state)
        return self.eval()
