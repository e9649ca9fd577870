"""A random forest (Breiman, 2001) on each input's mean and SD over a segment, among everyone and in each role.

scikit-learn grows it, with the same class weights as the networks but no ordinal term. Its trees are then kept as
tensors, so that it is stored and scored like any other model.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.func import vmap
from torch.nn.utils.rnn import pad_sequence

from teamdb.learn.data.graphs import Batch
from teamdb.learn.data.jobs import Job, Shape, Weights
from teamdb.learn.data.pooling import summary
from teamdb.learn.models.learner import RunByRun

_TREES = 200
_DEPTH = 16


def rounded_summary(batch: Batch, *, prefixes: bool) -> Tensor:
    # Rounding makes a whole segment's summary the same however it was summed, so that it falls on one side of a split.
    return summary(batch.x, batch, prefixes=prefixes).round(decimals=4)


class Forest(RunByRun):
    def fit_run(self, job: Job, random_state: int) -> Weights:
        from sklearn import ensemble

        summaries = rounded_summary(job.training.graphs, prefixes=False)[:, 0].numpy()
        wanted, _, is_number = job.training.encoded.unbind(1)
        settings = {"max_depth": _DEPTH, "min_samples_leaf": 2, "max_features": "sqrt", "random_state": random_state}
        if is_number.any():
            grown = ensemble.RandomForestRegressor(_TREES, **settings).fit(summaries, wanted[:, 0].numpy())
        else:
            grown = ensemble.RandomForestClassifier(_TREES, class_weight="balanced", **settings)
            grown.fit(summaries, wanted.argmax(1).numpy())

        # A tree has fewer nodes than the forest had examples, so every seed's weights can have one shape.
        of_nodes = partial(_of_nodes, [estimator.tree_ for estimator in grown.estimators_], len(summaries) + 1)
        children = [of_nodes("children_left", torch.int32), of_nodes("children_right", torch.int32)]
        return {
            "trees.branch": torch.stack(children, -1),
            "trees.feature": of_nodes("feature", torch.int32).clamp(min=0),
            "trees.threshold": of_nodes("threshold", torch.float32),
            "trees.value": of_nodes("value", torch.float32)[:, :, 0],
        }

    def restore(self, weights: Weights, shape: Shape) -> "GrownForests":
        return GrownForests(weights)


@dataclass(frozen=True)
class GrownForests:
    weights: Weights
    short_cut = None

    def outputs(self, batch: Batch, *, prefixes: bool) -> Tensor:
        mean_leaf = vmap(partial(_mean_leaf, rounded_summary(batch, prefixes=prefixes)))(self.weights)
        is_number = mean_leaf.shape[-1] == 1
        return mean_leaf if is_number else (mean_leaf + 1e-6).log()

    def embeddings(self, batch: Batch) -> Tensor:
        return rounded_summary(batch, prefixes=True).unsqueeze(0)


def _of_nodes(trees: list[Any], nodes: int, attribute: str, dtype: torch.dtype) -> Tensor:
    """[trees, nodes, ...]: one of scikit-learn's arrays for each tree, padded with zeros."""
    arrays = [torch.tensor(getattr(tree, attribute)).to(dtype) for tree in trees]
    longest = arrays[0].new_zeros(nodes, *arrays[0].shape[1:])
    return pad_sequence([*arrays, longest], batch_first=True)[:-1]


def _mean_leaf(summaries: Tensor, forest: Weights) -> Tensor:
    """[S, P, outputs]: every summary walks down all the trees at once. A leaf's children are negative."""
    tree = torch.arange(len(forest["trees.feature"]))
    node = torch.zeros(*summaries.shape[:2], len(tree), dtype=torch.long)  # [S, P, trees]
    for _ in range(_DEPTH):
        tested = summaries.gather(-1, forest["trees.feature"][tree, node].long())
        goes_right = tested > forest["trees.threshold"][tree, node]
        child = forest["trees.branch"][tree, node, goes_right.long()].long()
        node = torch.where(child < 0, node, child)
    return forest["trees.value"][tree, node].mean(2)
