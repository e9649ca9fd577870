"""What a model is trained to output, fitted on one fold's training outcomes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from torch import Tensor

from teamdb.targets import Outcome, Target

_TEMPERATURE_SD = 0.3


@dataclass(frozen=True)
class Objective:
    """Classes use cross-entropy, weighted so that each class counts the same. An ordinal target adds the expected
    distance from the true class. A numeric target uses the squared error of its standard score.

    `levels` are the classes that the training outcomes hold, so a held-out team's labels shape nothing.
    """

    kind: str
    levels: Sequence[Any] = ()
    weights: Sequence[float] = ()
    mean: float = 0.0
    sd: float = 1.0
    temperature: float = 1.0

    @classmethod
    def fit(cls, target: Target, outcomes: Sequence[Outcome]) -> Self:
        if target.kind == "numeric":
            values = torch.tensor(outcomes, dtype=torch.float64)
            return cls(target.kind, mean=values.mean().item(), sd=values.std(correction=0).item() or 1.0)
        counts = Counter(outcomes)
        levels = [level for level in target.levels if level in counts]
        return cls(target.kind, levels, [len(outcomes) / len(levels) / counts[level] for level in levels])

    @property
    def outputs(self) -> int:
        return len(self.levels) or 1

    def encode(self, outcomes: Sequence[Any]) -> Tensor:
        """[S, 3, outputs]: what `loss` multiplies the log-probabilities, the probabilities and the errors by."""
        encoded = torch.zeros(len(outcomes), 3, self.outputs)
        for (wanted, distance, is_number), outcome in zip(encoded, outcomes, strict=True):
            if self.kind == "numeric":
                wanted[:] = (outcome - self.mean) / self.sd
                is_number[:] = 1
            elif outcome in self.levels:
                level = self.levels.index(outcome)
                wanted[level] = self.weights[level]
                if self.kind == "ordinal":
                    distance[:] = self.weights[level] * (torch.tensor(self.levels) - outcome).abs()
        return encoded

    def calibrated(self, output: Tensor, outcomes: Sequence[Any]) -> Self:
        """With the temperature at which the seeds' mean probabilities [seeds, S, outputs] fit validation outcomes best.

        One team says little, so a log-normal prior holds the temperature near 1.
        """
        segments = [position for position, outcome in enumerate(outcomes) if outcome in self.levels]
        if not segments:
            return self
        true_levels = [self.levels.index(outcomes[position]) for position in segments]
        log_temperatures = torch.linspace(-1.5, 1.5, 61)
        tempered = output[:, segments] / log_temperatures.exp().view(-1, 1, 1, 1)
        probabilities = tempered.softmax(-1).mean(1)  # [temperatures, segments, outputs]
        of_truth = probabilities[:, torch.arange(len(segments)), true_levels]
        log_likelihood = of_truth.clamp(min=1e-6).log().sum(1)
        log_prior = -(log_temperatures / _TEMPERATURE_SD).square() / 2
        return replace(self, temperature=log_temperatures[(log_likelihood + log_prior).argmax()].exp().item())

    def decode(self, output: Tensor, target: Target) -> Tensor:
        """A probability for each of the target's levels, or for a numeric target its one value."""
        if self.kind == "numeric":
            return output * self.sd + self.mean
        placement = [[float(learned == level) for level in target.levels] for learned in self.levels]
        return (output / self.temperature).softmax(-1) @ output.new_tensor(placement)


def loss(output: Tensor, encoded: Tensor) -> Tensor:
    """The loss of each segment's outputs [..., outputs]. Padding is encoded as zeros, and adds nothing."""
    wanted, distance, is_number = encoded.unbind(-2)
    log_p = output.log_softmax(-1)
    expected_distance = log_p.exp() * distance
    cross_entropy = -log_p * wanted
    squared_error = is_number * (output - wanted).square()
    return (expected_distance + cross_entropy + squared_error).sum(-1)
