"""Whether predictions for teams that a model has not seen lower those teams' loss."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from teamdb.evidence.design import Design
from teamdb.evidence.regression import regress

# The forecast with the model goes this share of the way from the controls' own. Any step that way lowers the loss only
# if the model knows something more, and a short one adds less noise, so skill shows with fewer teams.
_MODEL_SHARE = 0.25


@dataclass(frozen=True)
class Gain:
    """A one-sided t test of the teams' gains."""

    t: float
    p_value: float


NO_GAIN = Gain(-np.inf, 1.0)


def gain(outcome: np.ndarray, predicted: np.ndarray, design: Design) -> Gain:
    """Each team's squared error with the controls alone, against that with the out-of-fold predictions as well.

    `outcome` and `predicted` are [observations, 1] for numbers, and one-hot classes and probabilities otherwise. Both
    forecasts for a team are fitted on the other teams. With no controls, the first is the other teams' mean.
    """
    fitted = regress(outcome, predicted, design.terms_for(outcome), design)
    # A model that has learned only the other teams' mean runs against the outcome, and must not be turned around.
    slopes = np.nan_to_num(fitted.slopes_without).clip(min=0)[design.team_numbers, None]
    error_alone, model_adds = fitted.left_held_out
    error_with_model = error_alone - _MODEL_SHARE * slopes * model_adds
    gains = design.team_means((np.square(error_alone) - np.square(error_with_model)).sum(1))
    if not gains.any():
        return NO_GAIN
    with np.errstate(divide="ignore"):
        t = gains.mean() / stats.sem(gains)
    # However alike their gains are, a few teams can all gain by luck.
    luck = 0.5**design.team_count
    # The mean and the slope each take a degree of freedom.
    return Gain(float(t), max(float(stats.t.sf(t, design.team_count - 2)), luck))
