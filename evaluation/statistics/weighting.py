"""A weighted sum of scores, each of which is first clipped to [0, 1].

`draws` has a row for each score before clipping: its value, and then its resamples.
"""

import numpy as np
from numpy.typing import NDArray

from evaluation.statistics.intervals import ALPHA, Estimate, around, widened
from evaluation.statistics.resampling import Floats

# A score this many standard errors from 0 is clearly on its side of the clip.
_CLEAR = 2.6


def weighted_estimate(draws: Floats, weights: Floats) -> Estimate:
    """Clipping turns noise around 0 into a gain, so the lower bound supposes that each score near 0 is 0."""
    # The imaginary clusters pull every score inwards. In a sum those pulls add up while the noise averages out.
    pulls = draws[:, 1:].mean(axis=1, keepdims=True) - draws[:, :1]
    kept = np.linalg.norm(weights)
    draws = np.c_[draws[:, :1], draws[:, 1:] - (1 - kept) * pulls]
    clipped = draws.clip(0, 1)
    errors = draws[:, :1] - draws[:, 1:]
    near_zero = np.abs(draws[:, :1]) < _CLEAR * errors.std(axis=1, keepdims=True)
    gains = np.where(near_zero, errors.clip(min=0), clipped[:, :1] - clipped[:, 1:])
    value = float(weights @ clipped[:, 0])
    low, high = widened(
        value - float(np.quantile(weights @ gains, 1 - ALPHA / 2)),
        float(np.quantile(weights @ clipped[:, 1:], 1 - ALPHA / 2)),
        pull=float(kept * (weights * adds_noise(draws)) @ pulls[:, 0]),
    )
    return around(value, max(0.0, low), min(1.0, high))


def adds_noise(draws: Floats) -> NDArray[np.bool_]:
    """Which scores can move the sum. A score that is clearly below 0 cannot, because it is always clipped to 0."""
    return draws[:, 0] > -_CLEAR * draws[:, 1:].std(axis=1)


def weighted_step(steps: Floats, weights: Floats) -> float:
    """How far a typical cluster can move the sum, given how far one can move each score."""
    return float(weights**2 @ steps)
