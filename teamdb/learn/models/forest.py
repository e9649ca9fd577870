"""A random forest (Breiman, 2001) on each input's mean and SD over a segment, among everyone and in each role.

scikit-learn grows it, with the same class weights as the networks but no ordinal term. Its trees are then kept as
tensors, so that it is stored and scored like any other model.
"""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from teamdb.learn.data.graphs import Batch
from teamdb.learn.networks.network import totals, whole

_TREES, _DEPTH = 200, 16


def summary(graph: Batch, spans: Tensor | None) -> Tensor:
    # Rounding makes a whole segment's summary the same however it was summed, so that it falls on one side of a split.
    return totals(graph.x, graph, spans, by_role=True).moments(spread=True).flatten(2).round(decimals=4)


def grow(graph: Batch, encoded: Tensor, seed: int) -> dict[str, Tensor]:
    """The weights of a `Forest`, from outcomes as `Objective.encode` gives them."""
    from sklearn import ensemble

    wanted, _, numeric = encoded.unbind(1)
    rows = summary(graph, whole(graph))[:, 0].numpy()
    settings = {"max_depth": _DEPTH, "min_samples_leaf": 2, "max_features": "sqrt", "random_state": seed}
    if numeric.any():
        grown = ensemble.RandomForestRegressor(_TREES, **settings).fit(rows, wanted[:, 0].numpy())
    else:
        grown = ensemble.RandomForestClassifier(_TREES, class_weight="balanced", **settings)
        grown.fit(rows, wanted.argmax(1).numpy())
    trees = [estimator.tree_ for estimator in grown.estimators_]

    def padded(name: str, dtype: torch.dtype) -> Tensor:
        # A tree has fewer nodes than the forest had rows, so every seed's weights have one shape.
        own = [torch.tensor(getattr(tree, name)).to(dtype) for tree in trees]
        return pad_sequence([*own, own[0].new_zeros(len(rows) + 1, *own[0].shape[1:])], batch_first=True)[:-1]

    return {
        "trees.branch": torch.stack([padded("children_left", torch.int32), padded("children_right", torch.int32)], -1),
        "trees.feature": padded("feature", torch.int32).clamp(min=0),
        "trees.threshold": padded("threshold", torch.float32),
        "trees.value": padded("value", torch.float32)[:, :, 0],
    }


class Forest(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.trees = nn.ParameterDict({name: torch.zeros(0) for name in ("branch", "feature", "threshold", "value")})

    def forward(self, graph: Batch, spans: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """As `Network.forward`. The embedding is the summary."""
        rows, trees = summary(graph, spans), self.trees
        tree = torch.arange(len(trees["feature"]))
        node = torch.zeros(*rows.shape[:2], len(tree), dtype=torch.long)
        for _ in range(_DEPTH):
            goes_right = rows.gather(-1, trees["feature"][tree, node].long()) > trees["threshold"][tree, node]
            child = trees["branch"][tree, node, goes_right.long()].long()
            node = torch.where(child < 0, node, child)
        mean = trees["value"][tree, node].mean(2)
        return rows, mean if mean.shape[-1] == 1 else (mean + 1e-6).log()
