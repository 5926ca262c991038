"""95% intervals."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean

import numpy as np
from pydantic import BaseModel

from evaluation.statistics.resampling import Floats, Sample

ALPHA = 0.05
Z = NormalDist().inv_cdf(1 - ALPHA / 2)


class Estimate(BaseModel, frozen=True, allow_inf_nan=False):
    """A score and its 95% interval. Descriptive figures, such as token counts, have no interval."""

    value: float
    low: float | None = None
    high: float | None = None

    def on_scale(self, floor: float, span: float) -> "Estimate":
        """Where `floor` counts as 0 and `span` as one unit. It is not clipped."""
        value, *ends = (round((part - floor) / span, 9) for _, part in self if part is not None)
        return Estimate(value=value, low=min(ends, default=None), high=max(ends, default=None))


def mean_estimate(sample: Sample) -> Estimate:
    """Wilson's interval for independent right-or-wrong values, and the bootstrap's otherwise."""
    count = len(sample.values)
    is_plain = sample.cluster_count == count and len(set(sample.weights)) <= 1
    if is_plain and sample.bounds == (0, 1) and set(sample.values) <= {0, 1}:
        return wilson(round(sum(sample.values)), count)
    return from_resamples(sample.mean, sample.resampled_means(), sample.bounds)


def mean_over(samples: Sequence[Sample]) -> Estimate:
    """The mean of several samples' means, in which each sample weighs the same."""
    if len(samples) == 1:
        return mean_estimate(samples[0])
    return from_resamples(*_pooled(samples), samples[0].bounds)


def share_lost(losses: Sequence[Sample], wholes: Sequence[Sample]) -> Estimate | None:
    """The ratio of two means over the same clusters, or None if there was nothing to lose."""
    (loss, losses_drawn), (whole, wholes_drawn) = _pooled(losses), _pooled(wholes)
    return from_resamples(loss / whole, losses_drawn / wholes_drawn, (-math.inf, 1)) if whole else None


def _pooled(samples: Sequence[Sample]) -> tuple[float, Floats]:
    resamples = [sample.resampled_means(prior=1 / len(samples)) for sample in samples]
    return fmean(sample.mean for sample in samples), np.mean(resamples, axis=0)


def wilson(successes: int, trials: int) -> Estimate:
    centre = (successes + Z**2 / 2) / (trials + Z**2)
    half_width = Z * math.sqrt(successes * (trials - successes) / trials + Z**2 / 4) / (trials + Z**2)
    return around(successes / trials, max(0.0, centre - half_width), min(1.0, centre + half_width))


def from_resamples(value: float, resamples: Floats, bounds: tuple[float, float] = (0, 1)) -> Estimate:
    low, high = map(float, np.quantile(resamples, [ALPHA / 2, 1 - ALPHA / 2]))
    low, high = widened(low, high, pull=float(resamples.mean()) - value)
    return around(*(min(max(end, bounds[0]), bounds[1]) for end in (value, low, high)))


def widened(low: float, high: float, pull: float) -> tuple[float, float]:
    """Widen an interval, since the imaginary clusters pull resamples inwards and away from a truth near a bound."""
    return low - max(pull, 0) / 2, high - min(pull, 0) / 2


def around(value: float, low: float, high: float) -> Estimate:
    # Rounding hides the last bits, in which two machines' sums may differ.
    return Estimate(value=round(value, 9) + 0, low=round(min(low, value), 9), high=round(max(high, value), 9))
