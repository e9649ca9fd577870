"""Which parts of an example support its prediction most (Simonyan et al., 2014)."""

from typing import NamedTuple

import torch
from torch import Tensor

from teamdb.explain.editing.goal import Goal
from teamdb.features import GROUPS
from teamdb.learn.data.graphs import Graphs
from teamdb.learn.validation.ensemble import Ensemble


class Saliency(NamedTuple):
    """The size of the goal's gradient for the two things that a member can do otherwise."""

    links: Tensor  # [T, N]: speech or silence, from a state's timing and words and its outgoing edges
    behaviors: Tensor  # [T, N]: from a state's voice


def saliency(ensemble: Ensemble, example: Graphs, goal: Goal) -> Saliency:
    batch = ensemble.encoder(example)
    x, broadcast = batch.x.requires_grad_(), batch.broadcast.requires_grad_()
    with torch.enable_grad():
        output = ensemble.run(batch, prefixes=False)[1][:, 0, -1]
        value = goal.value(ensemble.objective.decode(output, goal.target)).mean()
        of_x, of_edges = torch.autograd.grad(value, (x, broadcast), materialize_grads=True)
    present = batch.present[0]
    features = of_x[0].abs() * present.unsqueeze(-1)
    edges = of_edges[0].abs() * present.unsqueeze(-1) * present.unsqueeze(-2) * (1 - torch.eye(present.shape[1]))
    of_speech, of_voice = (
        features[..., ensemble.encoder.inputs_of(groups)].sum(-1)
        for groups in ({name for name, group in GROUPS.items() if group.is_of_speech} - {"voice"}, ["voice"])
    )
    return Saliency(of_speech + edges.sum(-2), of_voice)
