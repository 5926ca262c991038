"""A Bayesian bootstrap over clusters.

A cluster's weights come from a hash of its id. Two models scored on the same instances are
therefore resampled alike, which pairs them, and no random generator's version can change a result.
"""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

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
    # The weights have a mean of 1. They are empty if all values count the same.
    weights: Sequence[float] = ()
    # Takes the place of the mean, for a figure such as a calibration error. It gets the indexes of the instances.
    statistic: Callable[[NDArray[np.intp]], float | None] | None = None

    @cached_property
    def mean(self) -> float:
        if self.statistic:
            return self.statistic(np.arange(len(self.values))) or 0.0
        return float(np.average(self.values, weights=self.weights or None))

    @property
    def cluster_count(self) -> int:
        return len(set(self.clusters))

    def resampled_means(self, prior: float = 1.0) -> Floats:
        """The mean under each resample.

        An imaginary cluster at each bound keeps small or unanimous samples from looking certain. An
        average of k samples gives each `prior=1/k`, so that the whole holds one such pair.
        """
        if self.statistic:
            names, cluster_of = np.unique(self.clusters, return_inverse=True)
            # Each instance is picked about as often as its cluster's weight says.
            edges = np.array([_draws(f"cluster:{name}") for name in names])[cluster_of].cumsum(axis=0).T
            steps = (np.arange(len(cluster_of)) + 0.5) / len(cluster_of)
            figures = [self.statistic(np.searchsorted(edge, steps * edge[-1])) for edge in edges]
            return np.array([self.mean if figure is None else figure for figure in figures])
        totals, sizes = self._resampled_sums
        low, high = (prior * len(self.values) / self.cluster_count * _draws(f"bound:{end}") for end in ("low", "high"))
        return (totals + self.bounds[0] * low + self.bounds[1] * high) / (sizes + low + high)

    @cached_property
    def _resampled_sums(self) -> Floats:
        """The real clusters' total value and total size under each resample, which are the same for every prior."""
        places = {name: place for place, name in enumerate(sorted(set(self.clusters)))}
        cluster_of = np.array([places[name] for name in self.clusters])
        weights = np.asarray(self.weights or np.ones(len(self.values)))
        draws = np.array([_draws(f"cluster:{name}") for name in places])
        return np.array([np.bincount(cluster_of, part) @ draws for part in (weights * self.values, weights)])


@lru_cache(maxsize=2048)
def _draws(key: str) -> Floats:
    """Exponential draws. Once they are normalised, they are Dirichlet weights."""
    return -np.log((hashed_integers(key, RESAMPLES) + 0.5) / 2**32)


def hashed_integers(key: str, count: int) -> NDArray[np.uint32]:
    """Uniform random integers that come from a hash, so that no random generator's version can change them."""
    return np.frombuffer(hashlib.shake_128(key.encode()).digest(4 * count), dtype="<u4")
