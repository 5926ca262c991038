"""A Bayesian bootstrap over clusters.

A cluster's weights come from a hash of its id. Two models scored on the same instances are
therefore resampled alike, which pairs them, and no random generator's version can change a result.
"""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 1000
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Sample:
    """One value for each instance, with its cluster and the range that values can take."""

    values: Sequence[float]
    clusters: Sequence[str]
    bounds: tuple[float, float] = (0.0, 1.0)
    # With a mean of 1. Empty where all count the same.
    weights: Sequence[float] = ()

    @property
    def mean(self) -> float:
        return float(np.average(self.values, weights=self.weights or None))

    @property
    def cluster_count(self) -> int:
        return len(set(self.clusters))

    def resampled_means(self, prior: float = 1.0) -> Floats:
        """The mean under each resample.

        An imaginary cluster at each bound keeps small or unanimous samples from looking certain. An
        average of k samples gives each `prior=1/k`, so that the whole holds one such pair.
        """
        by_cluster = defaultdict(list)
        for cluster, value, weight in zip(self.clusters, self.values, self.weights or repeat(1.0), strict=False):
            by_cluster[cluster].append((value, weight))
        totals, sizes = np.zeros(RESAMPLES), np.zeros(RESAMPLES)
        for cluster, members in sorted(by_cluster.items()):
            weights = _weights(f"cluster:{cluster}")
            totals += weights * sum(value * weight for value, weight in members)
            sizes += weights * sum(weight for _, weight in members)
        for side, bound in zip(("low", "high"), self.bounds, strict=True):
            weights = _weights(f"bound:{side}") * prior * len(self.values) / len(by_cluster)
            totals += weights * bound
            sizes += weights
        return totals / sizes


def _weights(key: str) -> Floats:
    """Exponential draws; normalised, they are Dirichlet weights."""
    draws = np.frombuffer(hashlib.shake_128(key.encode()).digest(4 * RESAMPLES), dtype="<u4")
    return -np.log((draws + 0.5) / 2**32)
