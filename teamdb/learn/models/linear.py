"""A regularized linear model on each input's mean and SD over a segment, among everyone and in each role.

Classes use logistic regression, and numbers ridge regression. Ratings use ridge regression for a place z on their
scale, and rating k then has the logit -(z - k)² / 2σ². Each seed weighs the segments at random (Rubin's Bayesian
bootstrap), so that the seeds disagree where the data leaves doubt.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from teamdb.learn.data.graphs import Batch
from teamdb.learn.data.jobs import Job, Shape, Weights
from teamdb.learn.data.pooling import summary
from teamdb.learn.models.learner import RunByRun

_PENALTIES = np.logspace(0, 4, 9)
_LEAST_SD = 0.02
_LEAST_VARIANCE = 0.05


def _pooled(batch: Batch, *, prefixes: bool) -> Tensor:
    return summary(torch.cat([batch.x, batch.talk_shares], -1), batch, prefixes=prefixes)


class Linear(RunByRun):
    def fit_run(self, job: Job, random_state: int) -> Weights:
        pooled = _pooled(job.training.graphs, prefixes=False)[:, 0]
        centre = pooled.mean(0)
        scale = pooled.std(0, correction=0).clamp(min=_LEAST_SD)
        inputs = ((pooled - centre) / scale).double().numpy()
        weights = np.random.default_rng(random_state).exponential(size=len(inputs))

        wanted, _, is_number = job.training.encoded.double().numpy().swapaxes(0, 1)
        if is_number.any():
            slopes, intercepts = _for_numbers(inputs, wanted, weights)
        else:
            classes = wanted.argmax(1)
            fit = _for_ratings if job.shape.ordered else _for_classes
            slopes, intercepts = fit(inputs, classes, _balanced(weights, classes))
        fitted = {"slopes": torch.tensor(slopes).float(), "intercepts": torch.tensor(intercepts).float()}
        return {"centre": centre, "scale": scale, **fitted}

    def restore(self, weights: Weights, shape: Shape) -> "FittedLines":
        return FittedLines(weights["centre"][0], weights["scale"][0], weights["slopes"], weights["intercepts"])


@dataclass(frozen=True)
class FittedLines:
    centre: Tensor  # [inputs]
    scale: Tensor  # [inputs]
    slopes: Tensor  # [R, outputs, inputs]
    intercepts: Tensor  # [R, outputs]
    short_cut = None

    def outputs(self, batch: Batch, *, prefixes: bool) -> Tensor:
        inputs = (_pooled(batch, prefixes=prefixes) - self.centre) / self.scale
        return torch.einsum("spi,roi->rspo", inputs, self.slopes) + self.intercepts[:, None, None]

    def embeddings(self, batch: Batch) -> Tensor:
        """Moments are alike if they are alike in the inputs that count."""
        importance = self.slopes.mean(0).norm(dim=0)
        return ((_pooled(batch, prefixes=True) - self.centre) / self.scale * importance).unsqueeze(0)


def _balanced(weights: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The weights, scaled so that each class counts the same and their mean is 1."""
    of_class = np.bincount(classes, weights)
    return weights / of_class[classes] * len(weights) / len(of_class)


def _ridge(inputs: np.ndarray, outcomes: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float, float]:
    """The slopes, the intercept and the squared error on left-out segments, with the penalty that makes that least."""
    from sklearn.linear_model import Ridge, RidgeCV

    if len(inputs) < 2:
        return np.zeros(inputs.shape[1]), float(outcomes[0]), 1.0
    chosen = RidgeCV(_PENALTIES).fit(inputs, outcomes)
    fitted = Ridge(chosen.alpha_).fit(inputs, outcomes, weights)
    return fitted.coef_, fitted.intercept_, -chosen.best_score_


def _for_numbers(inputs: np.ndarray, wanted: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    slopes, intercept, _ = _ridge(inputs, wanted[:, 0], weights)
    return slopes[None], np.array([intercept])


def _for_ratings(inputs: np.ndarray, places: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    slopes, intercept, error = _ridge(inputs, places, weights)
    variance = max(error, _LEAST_VARIANCE)
    # The logit's term in z² is the same for every rating, so it is left out, and the rest is linear.
    ratings = np.arange(places.max() + 1)
    return np.outer(ratings, slopes) / variance, (ratings * intercept - np.square(ratings) / 2) / variance


def _for_classes(inputs: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.linear_model import LogisticRegression

    if classes.max() == 0:
        return np.zeros((1, inputs.shape[1])), np.zeros(1)
    # With this penalty, the logits have a prior variance of 1 however many inputs there are.
    fitted = LogisticRegression(C=1 / inputs.shape[1], max_iter=500).fit(inputs, classes, weights)
    if classes.max() == 1:
        # Of two classes, scikit-learn gives only the second one's logit against the first.
        return np.vstack([0 * fitted.coef_, fitted.coef_]), np.r_[0, fitted.intercept_]
    return fitted.coef_, fitted.intercept_
