"""The outcome that suggestions lead toward."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from teamdb.errors import TeamdbError, nearest
from teamdb.targets import Target

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Goal:
    """`wanted` are the outcomes that a good example has. `sign` is -1 where they lie at the low end."""

    target: Target
    wanted: list[Any]
    sign: int = 1

    def __str__(self) -> str:
        if self.target.levels:
            return " or ".join(map(str, sorted(self.wanted)))
        return f"at least {min(self.wanted):g}" if self.sign > 0 else f"at most {max(self.wanted):g}"

    def reached(self, outcome: Any) -> bool:
        if self.target.classes:
            return outcome in self.wanted
        return self.sign * outcome >= min(self.sign * wanted for wanted in self.wanted)

    def predicted_in(self, scores: Tensor) -> Tensor:
        """For scores [..., levels]: whether the likeliest outcome, or a numeric target's value, reaches the goal."""
        return self._reaching()[scores.argmax(-1)] if self.target.levels else self.margin(scores) >= 0

    def margin(self, scores: Tensor) -> Tensor:
        """The log-odds of reaching the goal, or how far past it a numeric target's value is."""
        if not self.target.levels:
            return self.sign * scores[..., 0] - min(self.sign * wanted for wanted in self.wanted)
        return (scores @ self._reaching().to(scores)).logit(1e-7)

    def _reaching(self) -> Tensor:
        return torch.tensor([self.reached(level) for level in self.target.levels])

    def value(self, scores: Tensor) -> Tensor:
        """For scores [..., levels]: the expected rating, or for classes the probability of a wanted one."""
        if self.target.classes:
            return scores @ self._reaching().to(scores)
        return self.target.expected(scores)


def choose_goal(target: Target, toward: Sequence[str], occurring: Sequence[Any]) -> Goal:
    """The goal that `toward` names. The default is the scale's best two ratings, or a numeric target's best quarter.

    `occurring` are the distinct outcomes of the examples at hand.
    """
    sign = -1 if target.better == "low" else 1
    if target.classes and not toward:
        toward = [_default_class(target, occurring)]
    if not target.levels:
        wanted = _wanted_numbers(toward, occurring, sign)
    elif toward:
        wanted = _named_levels(target, toward)
    else:
        wanted = _best_ratings(target, occurring, sign)
    if not set(wanted) & set(occurring):
        raise TeamdbError(
            f"No other team has a segment with {target.name} {' or '.join(toward)} to serve as an example."
        )
    return Goal(target, wanted, 1 if target.classes else sign)


def _default_class(target: Target, occurring: Sequence[Any]) -> str:
    """Only duration's classes have a best one: the fastest."""
    if not target.built_in:
        raise TeamdbError(
            f"The classes of {target.name} have no order, so name the wanted one with --toward: "
            f"{', '.join(target.classes)}."
        )
    return next(name for name in target.classes if name in occurring)


def _wanted_numbers(toward: Sequence[str], occurring: Sequence[Any], sign: int) -> list[Any]:
    best_first = sorted(occurring, key=lambda outcome: -sign * outcome)
    bar = _number(toward[0]) if toward else best_first[math.ceil(len(best_first) / 4) - 1]
    return [outcome for outcome in best_first if sign * outcome >= sign * bar]


def _named_levels(target: Target, toward: Sequence[str]) -> list[Any]:
    levels = {str(level).casefold(): level for level in target.levels}
    for name in toward:
        if name.casefold() not in levels:
            raise TeamdbError(f"{name} is not an outcome of {target.name}. {nearest(name, map(str, target.levels))}")
    wanted = [levels[name.casefold()] for name in toward]
    if target.built_in:
        # A faster class than the wanted one will do as well.
        return list(target.levels[: max(map(target.levels.index, wanted)) + 1])
    return wanted


def _best_ratings(target: Target, occurring: Sequence[Any], sign: int) -> list[Any]:
    """The scale's best two, or its best one if it has only two, or else the best that another team has."""
    best_first = target.levels[::-sign]
    wanted = list(best_first[: min(2, len(best_first) - 1)])
    if set(wanted) & set(occurring):
        return wanted
    best = max(occurring, key=lambda outcome: sign * outcome)
    log.warning("No other team was rated %s, so the examples are rated %s.", Goal(target, wanted), best)
    return [best]


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise TeamdbError(f"--toward takes a number for a numeric target, not {text}.") from None
