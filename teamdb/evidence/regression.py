"""Least squares of an outcome on a predictor and the controls, with teams weighted alike and each left out in turn.

Shapes use O observations, T teams and K columns, which share one slope.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from teamdb.evidence.design import NOTHING_LEFT, Design

# A few roundings at the 32 bits in which models predict.
_ROUNDING = 4 * np.finfo(np.float32).eps


class Left(NamedTuple):
    """What the controls do not explain."""

    outcome: np.ndarray  # [O, K]
    predictor: np.ndarray  # [O, K]


@dataclass(frozen=True)
class Regression:
    """A slope is NaN where the controls leave nothing of the predictor, and 0 where they leave none of the outcome."""

    slope: float
    slopes_without: np.ndarray  # [T]: with each team left out
    left: Left  # beside the controls as all teams fit them
    left_held_out: Left  # beside the controls as they are fitted without the observation's team


def regress(outcome: np.ndarray, predictor: np.ndarray, terms: np.ndarray, design: Design) -> Regression:
    """`outcome` and `predictor` are [O, K], and `terms` come from `Design.terms_for`."""
    variables = _variation(np.column_stack([outcome, predictor]))
    everything = np.column_stack([terms, variables])
    term_count = terms.shape[1]

    # Sums of products add up over teams, so leaving one out is a subtraction. The last entry leaves nobody out.
    of_team = np.zeros((design.team_count + 1, everything.shape[1], everything.shape[1]))
    np.add.at(of_team, design.team_numbers, np.einsum("o,oi,oj->oij", design.weights, everything, everything))
    products = of_team.sum(0) - of_team

    inverse = np.linalg.pinv(products[:, :term_count, :term_count], rtol=NOTHING_LEFT, hermitian=True)
    coefficients = inverse @ products[:, :term_count, term_count:]  # [T + 1, terms, 2 K]
    products_left = products[:, term_count:, term_count:] - products[:, term_count:, :term_count] @ coefficients
    slopes = _slopes(products_left, products[-1, term_count:, term_count:])

    left = variables - terms @ coefficients[-1]
    left_held_out = variables - np.einsum("oi,oij->oj", terms, coefficients[design.team_numbers])
    return Regression(slopes[-1], slopes[:-1], Left(*np.hsplit(left, 2)), Left(*np.hsplit(left_held_out, 2)))


def _variation(variables: np.ndarray) -> np.ndarray:
    """How each observation differs from the first. A column that differs only by rounding does not vary at all."""
    varies = np.ptp(variables, axis=0) > _ROUNDING * np.abs(variables).max(0)
    return (variables - variables[0]) * varies


def _slopes(products_left: np.ndarray, products_before: np.ndarray) -> np.ndarray:
    """From the sums of products of the outcome's and the predictor's columns, after the controls and before."""
    outcome_squares, cross_products, predictor_squares = _summed_over_columns(products_left)
    outcome_before, _, predictor_before = _summed_over_columns(products_before)
    cross_products = np.where(outcome_squares > NOTHING_LEFT * outcome_before, cross_products, 0)
    return cross_products / np.where(predictor_squares > NOTHING_LEFT * predictor_before, predictor_squares, np.nan)


def _summed_over_columns(products: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    columns = products.shape[-1] // 2
    squares = products.diagonal(0, -2, -1)
    return squares[..., :columns].sum(-1), products.diagonal(columns, -2, -1).sum(-1), squares[..., columns:].sum(-1)
