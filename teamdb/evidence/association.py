"""Whether measures go with a target, beyond what the controls explain."""

import numpy as np
import pandas as pd
from scipy import stats

from teamdb.evidence import ALPHA
from teamdb.evidence.design import NOTHING_LEFT, Design
from teamdb.evidence.regression import Regression, regress

MIN_TEAMS = 4
_COLUMNS = ["contrast", "measure", "mean", "rest_mean", "d", "low", "high", "p_value", "teams", "spans"]


def associations(measures: np.ndarray, contrasts: np.ndarray, design: Design) -> pd.DataFrame:
    """A row for each contrast and measure, which are given by their positions.

    Measures that are constant, or that too few teams have, are left out. Where the controls or a single team account
    for all of a contrast, nothing can be told: `d` is then missing, and `p_value` is 1.

    Args:
        measures: [observations, measures], with NaN where one was not measured.
        contrasts: [contrasts, observations]. Booleans set a class against the rest. Numbers are used as they are, and
            the two sides are one SD above and below their mean, which is as far apart as two equal classes lie.
    Returns:
        `d` is the difference between the sides in the measure's pooled SDs. Its 95% interval, `low` to `high`, and
        `p_value` come from one standard error over teams. `q_value` is Benjamini and Hochberg's correction over all
        rows.
    """
    rows = []
    for contrast_number, contrast in enumerate(contrasts):
        position = _between_sides(contrast, design)
        terms = design.terms_for(position[:, None])
        for measure_number, measure in enumerate(measures.T):
            known = ~np.isnan(measure)
            if len(set(design.teams[known])) >= MIN_TEAMS and _varies(measure[known]) and _varies(position[known]):
                tested = _association(measure[known], position[known], terms[known], design.take(known))
                rows.append({"contrast": contrast_number, "measure": measure_number, **tested})
    table = pd.DataFrame(rows, columns=_COLUMNS).astype({"contrast": int, "measure": int, "p_value": float})
    testable = table["p_value"].notna()
    table["q_value"] = 1.0
    if testable.any():
        table.loc[testable, "q_value"] = stats.false_discovery_control(table["p_value"][testable])
    return table.assign(p_value=table["p_value"].fillna(1), found=table["q_value"] <= ALPHA)


def _between_sides(contrast: np.ndarray, design: Design) -> np.ndarray:
    """The contrast on a scale on which its lower side is 0 and its upper side is 1."""
    if contrast.dtype == bool:
        return contrast.astype(float)
    mean = np.average(contrast, weights=design.weights)
    sd = np.sqrt(np.average(np.square(contrast - mean), weights=design.weights))
    return 0.5 + (contrast - mean) / (2 * sd)


def _varies(values: np.ndarray) -> bool:
    return bool(np.ptp(values) > NOTHING_LEFT * np.abs(values).max())


def _association(measure: np.ndarray, position: np.ndarray, terms: np.ndarray, design: Design) -> dict[str, float]:
    teams = design.team_count
    fitted = regress(measure[:, None], position[:, None], terms, design)
    error = _standard_error(fitted, terms.shape[1], design)
    rest_mean = np.average(measure - fitted.slope * position, weights=design.weights)
    row = {"mean": rest_mean + fitted.slope, "rest_mean": rest_mean, "teams": teams, "spans": len(measure)}
    if not error > 0:
        return row
    # The mean and the slope each take a degree of freedom.
    freedom = teams - 2
    margin = stats.t.ppf(1 - ALPHA / 2, freedom) * error
    sd = _pooled_sd(measure, position, design)
    return row | {
        "d": fitted.slope / sd,
        "low": (fitted.slope - margin) / sd,
        "high": (fitted.slope + margin) / sd,
        "p_value": 2 * stats.t.sf(abs(fitted.slope) / error, freedom),
    }


def _standard_error(fitted: Regression, term_count: int, design: Design) -> float:
    """Of the slope, from how much each team moves it. NaN if that cannot be told."""
    measure, position = fitted.left.outcome[:, 0], fitted.left.predictor[:, 0]
    free = len(measure) - term_count - 1
    if free < 1 or np.isnan(fitted.slope):
        return np.nan
    residuals = measure - fitted.slope * position
    leverage = design.weights * position / (design.weights @ np.square(position))

    # Leaving a team out overstates its pull on the slope, and its residuals understate it by the same factor. The
    # product of the two is a fair square, as in MacKinnon and White's HC2, and finds more with few teams.
    pull_when_left_out = fitted.slope - fitted.slopes_without
    pull_of_residuals = np.bincount(design.team_numbers, leverage * residuals)
    between_teams = np.abs(pull_when_left_out * pull_of_residuals).sum()

    # Among many measures, a few teams sometimes agree by luck. Teams cannot give more certainty than independent
    # observations would.
    residual_variance = np.average(np.square(residuals), weights=design.weights) * len(measure) / free
    if_independent = residual_variance * np.square(leverage).sum()
    return float(np.sqrt(np.maximum(between_teams, if_independent)))


def _pooled_sd(measure: np.ndarray, position: np.ndarray, design: Design) -> float:
    """The measure's SD among observations with the same target. NaN if they do not differ at all."""
    covariance = np.cov(measure, position, aweights=design.weights)
    variance = covariance[0, 0] - covariance[0, 1] ** 2 / covariance[1, 1]
    return float(np.sqrt(variance)) if variance > NOTHING_LEFT * covariance[0, 0] else np.nan
