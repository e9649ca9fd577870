import pytest
import torch
from studies import random_graphs
from torch_geometric.nn import GATConv, GCNConv, GINConv

from teamdb.learn.data.encoder import Encoder
from teamdb.learn.data.graphs import Batch
from teamdb.learn.networks import neighbours, spatial

HIDDEN = 5


def gcn():
    ours, theirs = spatial.GCN(HIDDEN), GCNConv(HIDDEN, HIDDEN)
    return ours, theirs, lambda: {"lin.weight": ours.linear.weight, "bias": ours.linear.bias}


def gat():
    ours, theirs = spatial.GAT(HIDDEN), GATConv(HIDDEN, HIDDEN)
    torch.nn.init.normal_(ours.bias)

    def weights():
        source, target = ours.attention.weight.view(2, 1, 1, HIDDEN)
        return {"lin.weight": ours.linear.weight, "att_src": source, "att_dst": target, "bias": ours.bias}

    return ours, theirs, weights


def gin():
    ours, theirs = spatial.GIN(HIDDEN), GINConv(spatial.GIN(HIDDEN).mlp)
    return ours, theirs, lambda: {f"nn.{name}": weight for name, weight in ours.mlp.named_parameters()}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("pair", [gcn, gat, gin])
def test_a_layer_equals_pygs_in_outputs_and_gradients(pair, seed):
    torch.manual_seed(seed)
    ours, theirs, weights = pair()
    graphs = random_graphs(seed)
    assert not graphs.present.all()
    h = torch.randn(*graphs.present.shape, HIDDEN, requires_grad=True)

    dense = ours(h, Encoder.fit(graphs)(graphs))[graphs.present]
    inputs = [(h[row][graphs.present[row]], graphs.to_pyg(row).edge_index) for row in range(len(graphs))]
    sparse = torch.cat([torch.func.functional_call(theirs, weights(), given) for given in inputs])
    torch.testing.assert_close(dense, sparse)

    direction, leaves = torch.randn_like(dense), [h, *ours.parameters()]
    gradients = [torch.autograd.grad(output, leaves, direction) for output in (dense, sparse)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_gcn_on_one_directed_edge():
    layer = spatial.GCN(1)
    layer.load_state_dict({"linear.weight": torch.ones(1, 1), "linear.bias": torch.zeros(1)})
    h, a_to_b = torch.ones(1, 1, 2, 1), torch.tensor([[[[0.0, 0.0], [1.0, 0.0]]]])
    output = layer(h, Batch(h, torch.ones(1, 1, 2), a_to_b, torch.zeros(1, 1, 2), torch.zeros(1, 2, 0), h))
    assert output.flatten().tolist() == pytest.approx([1.0, 1.2071], abs=1e-4)


@pytest.mark.parametrize("kernel", [neighbours.sum_by_bags, neighbours.sum_by_products])
@pytest.mark.parametrize("stacked", [(0, None, None), (0, 0, 0), (None, 0, 0)])
def test_the_kernels_equal_pytorchs_own_forms_in_a_stack(stacked, kernel):
    torch.manual_seed(0)
    shapes = ((2, 3, 4, HIDDEN), (2, 3, 4, 4), (2, 3, 4))
    given = [torch.randn(shape if at is None else (3, *shape)) for shape, at in zip(shapes, stacked, strict=True)]
    later = torch.tensor([0.0, 1, 1]).view(3, 1)

    def ours(h, within, across):
        return kernel(h, within, across * later), kernel(h, within, None) - 2 * kernel(h, None, across * later)

    def theirs(h, within, across):
        heard, before = within @ h, (across * later).unsqueeze(-1) * h.roll(1, 1)
        return heard + before, heard - 2 * before

    leaves, direction = [tensor.requires_grad_() for tensor in given], tuple(torch.randn(2, 3, *shapes[0]))
    outputs = [torch.func.vmap(function, stacked)(*leaves) for function in (ours, theirs)]
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(*(torch.autograd.grad(one, leaves, direction) for one in outputs), atol=1e-4, rtol=1e-4)
