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
        rows = torch.zeros(len(outcomes), 3, self.outputs)
        for row, outcome in zip(rows, outcomes, strict=True):
            if self.kind == "numeric":
                row[0], row[2] = (outcome - self.mean) / self.sd, 1
            elif outcome in self.levels:
                weight = self.weights[self.levels.index(outcome)]
                row[0, self.levels.index(outcome)] = weight
                if self.kind == "ordinal":
                    row[1] = weight * (torch.tensor(self.levels) - outcome).abs()
        return rows

    def calibrated(self, output: Tensor, outcomes: Sequence[Any]) -> Self:
        """With the temperature at which the seeds' mean probabilities [seeds, S, outputs] fit validation outcomes best.

        One team says little, so a log-normal prior holds the temperature near 1.
        """
        rows = [row for row, outcome in enumerate(outcomes) if outcome in self.levels]
        if not rows:
            return self
        logs = torch.linspace(-1.5, 1.5, 61)
        mean = (output[:, rows] / logs.exp().view(-1, 1, 1, 1)).softmax(-1).mean(1)
        right = mean[:, torch.arange(len(rows)), [self.levels.index(outcomes[row]) for row in rows]]
        best = (right.clamp(min=1e-6).log().sum(1) - (logs / _TEMPERATURE_SD).square() / 2).argmax()
        return replace(self, temperature=logs[best].exp().item())

    def decode(self, output: Tensor, target: Target) -> Tensor:
        """A probability for each of the target's levels, or for a numeric target its one value."""
        if self.kind == "numeric":
            return output * self.sd + self.mean
        spread = [[float(mine == level) for level in target.levels] for mine in self.levels]
        return (output / self.temperature).softmax(-1) @ output.new_tensor(spread)


def loss(output: Tensor, encoded: Tensor) -> Tensor:
    """The loss of each row of outputs [..., outputs]. Rows of zeros in `encoded` are padding and add nothing."""
    wanted, distance, numeric = encoded.unbind(-2)
    log_p = output.log_softmax(-1)
    return (log_p.exp() * distance - log_p * wanted + numeric * (output - wanted).square()).sum(-1)
