"""Ranks, and the range of ranks that the data cannot rule out."""

from statistics import NormalDist

from evaluation.statistics.intervals import ALPHA
from evaluation.statistics.resampling import Floats


def rank(index: int, values: Floats) -> int:
    """Equal scores share the better rank."""
    return 1 + int((values > values[index]).sum())


def rank_range(index: int, values: Floats, resamples: Floats, step: float) -> tuple[int, int]:
    """From 1 + the models that are significantly better, to all but those significantly worse.

    `resamples` has one row for each model. Differences are paired, and Bonferroni-corrected for
    this model's comparisons. `step` is how far one cluster can move a score. It is the continuity
    correction, with which the test follows the exact sign test on small samples.
    """
    others = len(values) - 1
    if not others:
        return 1, 1
    differences = values - values[index]
    errors = (resamples - resamples[index]).std(axis=1)
    margins = NormalDist().inv_cdf(1 - ALPHA / (2 * others)) * errors + step
    return 1 + int((differences > margins).sum()), len(values) - int((differences < -margins).sum())
