"""Who the observations of a test belong to, and what must be ruled out before anything is credited with them.

Shapes use O observations, T teams, C controls and K columns of an outcome.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

# Of a sum of squares, a share this small is rounding error.
NOTHING_LEFT = 1e-10
_MOST_STEPS = 64


@dataclass(frozen=True)
class Design:
    """`controls` are positive quantities by name, such as a recording's length, with a value for each observation."""

    teams: np.ndarray  # [O]
    controls: dict[str, np.ndarray] = field(default_factory=dict)

    @cached_property
    def team_numbers(self) -> np.ndarray:
        """[O]: each observation's team, counted from 0."""
        return np.unique(self.teams, return_inverse=True)[1]

    @property
    def team_count(self) -> int:
        return int(self.team_numbers.max()) + 1

    @cached_property
    def weights(self) -> np.ndarray:
        """[O]: every team weighs 1, however many observations it has."""
        return 1 / np.bincount(self.team_numbers)[self.team_numbers]

    def take(self, observations: np.ndarray) -> Self:
        controls = {name: values[observations] for name, values in self.controls.items()}
        return replace(self, teams=self.teams[observations], controls=controls)

    def without_controls(self) -> Self:
        return replace(self, controls={})

    def team_means(self, values: np.ndarray) -> np.ndarray:
        """[T], from values [O]."""
        return np.bincount(self.team_numbers, self.weights * values)

    def terms_for(self, outcome: np.ndarray) -> np.ndarray:
        """[O, terms]: a constant, and the controls in the shapes that describe an outcome [O, K].

        Whatever the terms miss of a control's effect would be credited to the thing that is tested. So each control
        that varies enters along the curve that fits best. Further curves and steps are added while they clearly fit
        better, by the extended Bayesian information criterion.
        """
        terms, shapes = [np.ones(len(self.teams))], []
        for values in self.controls.values():
            if np.ptp(values) > 0:
                curves = _curves(values)
                shares = self._shares_explained(outcome, np.column_stack(terms), np.column_stack(curves))
                terms.append(curves.pop(int(shares.argmax())))
                shapes += curves + _steps(values)
        while shapes and len(terms) < self.team_count - 2:
            shares = self._shares_explained(outcome, np.column_stack(terms), np.column_stack(shapes))
            gain = -self.team_count * np.log(max(1 - shares.max(), NOTHING_LEFT))
            if gain <= np.log(self.team_count) + 2 * np.log(len(shapes)):
                break
            terms.append(shapes.pop(int(shares.argmax())))
        return np.column_stack(terms)

    def _shares_explained(self, outcome: np.ndarray, terms: np.ndarray, shapes: np.ndarray) -> np.ndarray:
        """For each shape, the share that it explains of what the terms leave of the outcome."""
        root_weights = np.sqrt(self.weights)[:, None]
        weighted_terms, weighted = terms * root_weights, np.column_stack([outcome, shapes]) * root_weights
        left = weighted - weighted_terms @ np.linalg.lstsq(weighted_terms, weighted)[0]
        left[:, np.square(left).sum(0) <= NOTHING_LEFT * np.square(weighted).sum(0)] = 0
        outcome_left, shapes_left = np.split(left, [outcome.shape[1]], axis=1)
        explained = np.square(shapes_left.T @ outcome_left).sum(1)
        most = np.square(shapes_left).sum(0) * np.square(outcome_left).sum()
        return np.divide(explained, most, out=np.zeros_like(most), where=most > 0)


def _curves(values: np.ndarray) -> list[np.ndarray]:
    return [_standardized(curve) for curve in (np.log(values), values, 1 / values)]


def _steps(values: np.ndarray) -> list[np.ndarray]:
    cuts = np.unique(np.quantile(values, np.arange(_MOST_STEPS) / _MOST_STEPS, method="lower"))
    return [_standardized(values > cut) for cut in cuts if cut < values.max()]


def _standardized(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std()
