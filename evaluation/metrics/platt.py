"""Platt scaling: a logistic regression of correctness on the log-odds of confidence."""

from collections.abc import Sequence

import numpy as np

from evaluation.metrics import calibration
from evaluation.metrics.calibration import Floats
from evaluation.metrics.metric import OF_CONFIDENCES, metric

_FOLDS = 5
# The penalty is just enough to keep the slope finite when confidence separates right from wrong.
_PENALTY = np.array([1e-10, 0.0])


@metric("Platt slope", reducer="whole", higher_is_better=None)
def platt_coef(confidences: Sequence[float], correct: Sequence[float]) -> float | None:
    """The factor on the log-odds of confidence that best predicts being right."""
    weights = _fit(*_points(confidences, correct))
    return None if weights is None else float(weights[0])


@metric("Platt intercept", reducer="whole", higher_is_better=None)
def platt_intercept(confidences: Sequence[float], correct: Sequence[float]) -> float | None:
    """The shift in the log-odds of confidence that best predicts being right."""
    weights = _fit(*_points(confidences, correct))
    return None if weights is None else float(weights[1])


@metric("Rescaled calibration error, 1 bin", **OF_CONFIDENCES, higher_is_better=False)
def platt_ece_1_bin(confidences: Sequence[float], correct: Sequence[float]) -> float | None:
    """The one-bin error after Platt scaling on the same answers, which is 0 by construction."""
    features, outcomes = _points(confidences, correct)
    return calibration.ece_1_bin(_rescale(features, outcomes, features).tolist(), correct)


@metric("Rescaled calibration error", **OF_CONFIDENCES, higher_is_better=False)
def platt_ece_10_bin(confidences: Sequence[float], correct: Sequence[float]) -> float | None:
    """The ten-bin error after Platt scaling on the same answers, which flatters it."""
    features, outcomes = _points(confidences, correct)
    return calibration.ece_10_bin(_rescale(features, outcomes, features).tolist(), correct)


@metric("Rescaled calibration error, held out", **OF_CONFIDENCES, higher_is_better=False)
def platt_held_out_ece_10_bin(confidences: Sequence[float], correct: Sequence[float]) -> float | None:
    """The ten-bin error after Platt scaling that was fitted on other answers.

    Each point is rescaled by a fit that has not seen it. Folds are dealt in sorted order, so they need no seed.
    """
    features, outcomes = _points(confidences, correct)
    if len(outcomes) < 2:
        return None
    folds = np.argsort(np.lexsort((outcomes, features[:, 0]))) % _FOLDS
    rescaled = np.empty(len(outcomes))
    for held in (folds == fold for fold in range(_FOLDS)):
        rescaled[held] = _rescale(features[~held], outcomes[~held], features[held])
    return calibration.ece_10_bin(rescaled.tolist(), correct)


def _points(confidences: Sequence[float], correct: Sequence[float]) -> tuple[Floats, Floats]:
    stated, outcomes = calibration.paired(confidences, correct)
    clipped = np.clip(stated, 1e-12, 1 - 1e-12)
    return np.column_stack([np.log(clipped / (1 - clipped)), np.ones(len(clipped))]), outcomes


def _rescale(features: Floats, outcomes: Floats, new: Floats) -> Floats:
    weights = _fit(features, outcomes)
    return np.repeat(outcomes[:1], len(new)) if weights is None else _sigmoid(new @ weights)


def _fit(features: Floats, outcomes: Floats) -> Floats | None:
    """The slope and intercept by Newton's method, or None unless the outcomes differ."""
    if len(np.unique(outcomes)) < 2:
        return None

    def loss(weights: Floats) -> float:
        odds = features @ weights
        return float((np.logaddexp(0, odds) - outcomes * odds).sum() + _PENALTY @ weights**2 / 2)

    weights = np.zeros(2)
    for _ in range(100):
        fitted = _sigmoid(features @ weights)
        gradient = features.T @ (fitted - outcomes) + _PENALTY * weights
        hessian = (features.T * fitted * (1 - fitted)) @ features + np.diag(_PENALTY)
        step = np.linalg.lstsq(hessian, gradient)[0]
        while loss(weights - step) > loss(weights):
            step /= 2
        weights = weights - step
        if np.abs(step).max() < 1e-9:
            break
    return weights


def _sigmoid(odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -odds))
