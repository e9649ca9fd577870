"""Which parts of an example support its prediction most. Shapes use T windows and N member slots."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from teamdb.explain.editing.goal import Goal
from teamdb.explain.editing.states import Edit
from teamdb.explain.editing.trial import Trial
from teamdb.features import GROUPS
from teamdb.learn.data.graphs import Graphs
from teamdb.learn.validation.ensemble import Ensemble


class Saliency(NamedTuple):
    """How much the goal depends on the two things that a member can do otherwise."""

    links: Tensor  # [T, N]: speech or silence, from a state's timing and words and its outgoing edges
    behaviors: Tensor  # [T, N]: from a state's voice


def saliency(ensemble: Ensemble, example: Graphs, goal: Goal) -> Saliency:
    """The size of the goal's gradient (Simonyan et al., 2014), or for a model that has none, of each state's effect."""
    batch = ensemble.encoder(example)
    inputs = (batch.x.requires_grad_(), batch.broadcast.requires_grad_())
    with torch.enable_grad():
        outputs = ensemble.predictor.outputs(batch, prefixes=False)[:, 0, 0]
        if not outputs.requires_grad:
            return _by_editing(Trial(example, ensemble, goal))
        value = goal.value(ensemble.objective.decode(outputs, goal.target)).mean()
        x_gradient, edge_gradient = torch.autograd.grad(value, inputs, materialize_grads=True)

    present = batch.present[0]
    of_inputs = x_gradient[0].abs() * present.unsqueeze(-1)  # [T, N, inputs]
    between_two = present.unsqueeze(-1) * present.unsqueeze(-2) * (1 - torch.eye(present.shape[1]))
    of_outgoing_edges = (edge_gradient[0].abs() * between_two).sum(-2)
    speech_groups = {name for name, group in GROUPS.items() if group.is_of_speech and name != "voice"}
    of_speech = of_inputs[..., ensemble.encoder.inputs_of(speech_groups)].sum(-1)
    of_voice = of_inputs[..., ensemble.encoder.inputs_of({"voice"})].sum(-1)
    return Saliency(of_speech + of_outgoing_edges, of_voice)


def _by_editing(trial: Trial) -> Saliency:
    states = trial.states
    opposites = [states.opposite(t, slot) for t, slot in np.argwhere(states.present)]
    unmeasured = np.full(states.values.shape[-1], np.nan, np.float32)
    without_voice = [states.voice(t, slot, unmeasured) for t, slot in np.argwhere(states.speaking)]
    return Saliency(_effects(trial, list(filter(None, opposites))), _effects(trial, without_voice))


def _effects(trial: Trial, edits: list[Edit]) -> Tensor:
    effects = torch.zeros(trial.states.present.shape)
    for edit, gain in zip(edits, trial.gains(trial.each(edits)).mean(0), strict=True):
        effects[edit.t, edit.slot] = gain.abs()
    return effects
