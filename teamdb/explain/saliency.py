"""Which of an example's states support its prediction most."""

import torch
from torch import Tensor

from teamdb.explain.goal import Goal
from teamdb.learn.ensemble import Ensemble
from teamdb.learn.tensors import Graphs


def speech_saliency(ensemble: Ensemble, example: Graphs, goal: Goal) -> Tensor:
    """[T, N]: the size of the goal's gradient (Simonyan et al., 2014) for each member's speech or silence.

    It is summed over the state's speech inputs and the broadcast edges that it has or could have.
    """
    batch = ensemble.encoder(example)
    x, broadcast = batch.x.requires_grad_(), batch.broadcast.requires_grad_()
    with torch.enable_grad():
        output = ensemble.run(batch)[1][:, 0, -1]
        value = goal.value(ensemble.objective.decode(output, goal.target)).mean()
        of_x, of_edges = torch.autograd.grad(value, (x, broadcast))
    present = batch.present[0]
    possible = present.unsqueeze(-1) * (1 - torch.eye(present.shape[1]))
    of_features = of_x[0, ..., ensemble.encoder.speech_inputs()].abs().sum(-1)
    return (of_features + (of_edges[0].abs() * possible).sum(-2)) * present
