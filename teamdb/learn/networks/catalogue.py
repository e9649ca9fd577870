"""Every network, as blocks on one `Network`. Each is causal: a window's embedding never depends on later windows."""

from collections.abc import Callable
from functools import partial

from torch import nn

from teamdb.learn.data.jobs import Shape
from teamdb.learn.data.recipe import DEFAULT, Recipe
from teamdb.learn.networks import dynamic, spatial, temporal
from teamdb.learn.networks.network import Network

Blocks = Callable[[Recipe, Shape], list[nn.Module]]

_CONVOLUTIONS = {"gcn": spatial.GCN, "gat": spatial.GAT, "gin": spatial.GIN}


def _repeated(block: Callable[[int], nn.Module]) -> Blocks:
    return lambda recipe, _: [block(recipe.hidden) for _ in range(recipe.layers)]


def _once(block: Callable[[int], nn.Module]) -> Blocks:
    return lambda recipe, _: [block(recipe.hidden)]


def _then(first: Blocks, second: Blocks) -> Blocks:
    return lambda recipe, shape: first(recipe, shape) + second(recipe, shape)


_SNAPSHOT = {name: _repeated(partial(spatial.Snapshot, layer)) for name, layer in _CONVOLUTIONS.items()}
_ATTENTION = _once(temporal.MHA)

# The ratings paper's Table 2 in its order, then teamdb's own.
NETWORKS: dict[str, Blocks] = {
    "mlp": _repeated(spatial.Alone),
    "lstm": _once(temporal.LSTM),
    "gru": _once(temporal.GRU),
    "mha": _ATTENTION,
    **_SNAPSHOT,
    **{f"{name}+mha": _then(blocks, _ATTENTION) for name, blocks in _SNAPSHOT.items()},
    **{f"mha+{name}": _then(_ATTENTION, blocks) for name, blocks in _SNAPSHOT.items()},
    "tgn": _once(dynamic.TGN),
    "dysat": lambda recipe, shape: [dynamic.DySAT(recipe.hidden, shape.windows)],
    "evolvegcn": _repeated(dynamic.EvolveGCN),
    **{f"te-{name}": _repeated(layer) for name, layer in _CONVOLUTIONS.items()},
    DEFAULT: _repeated(spatial.Typed),
}
# This one reads utterances, for the leader study alone.
BLSTM = "blstm"


def build(recipe: Recipe, shape: Shape) -> Network:
    """An untrained network."""
    blocks = _once(temporal.BLSTM) if recipe.model == BLSTM else NETWORKS[recipe.model]
    return Network(blocks(recipe, shape), recipe.hidden, shape, by_role=recipe.model == DEFAULT)
