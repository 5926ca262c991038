"""What people's labels on a random sample say of a scorer, and of the score that people would have given to all.

The corrected score is prediction-powered inference with a tuned weight (Angelopoulos et al., 2023, arXiv 2311.01453).
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

import numpy as np

from evaluation.statistics.intervals import Estimate, Z, around, mean_estimate
from evaluation.statistics.resampling import Floats, Sample

# A corrected score needs this many labelled replies, unless all are labelled. Any figure needs this many clusters.
FEWEST_LABELS, FEWEST_CLUSTERS = 20, 10


@dataclass(frozen=True)
class Correction:
    """Its value is `people + trust * (scorer_on_all - scorer_on_labelled)`, kept between 0 and 1."""

    estimate: Estimate
    # From the same labels, without the scorer.
    labels_alone: Estimate
    people: float
    scorer_on_labelled: float
    scorer_on_all: float
    # How much of the scorer's evidence is used, from 0 to 1.
    trust: float


def corrected_mean(marks: Sample, labels: Mapping[int, float], skipped: Iterable[int] = ()) -> Correction | None:
    """The mean that people would give, from a scorer's `marks` and their `labels`, which are by place in the marks.

    The labelled and the `skipped` places together must be a random sample. People do not skip at random, so the
    interval covers both that all skipped replies were wrong and that all were right. None means too few labels.
    """
    clusters = {marks.clusters[place] for place in labels}
    is_enough = len(labels) >= FEWEST_LABELS and len(clusters) >= FEWEST_CLUSTERS
    if not (is_enough or len(labels) == len(marks.values) > 0):
        return None
    missing = set(skipped) - labels.keys()
    fit = _Fit(marks, labels)
    extremes = [_Fit(marks, {**labels, **dict.fromkeys(missing, mark)}) for mark in (0, 1) if missing]
    return Correction(
        _spanning([case.estimate(case.trust) for case in (fit, *extremes)]),
        _spanning([case.estimate(0) for case in (fit, *extremes)]),
        fit.people,
        fit.scorer_on_labelled,
        fit.scorer_on_all,
        fit.trust,
    )


class _Fit:
    """The variance is the sum of the squares of each cluster's influence on the estimate.

    Two imaginary clusters, in which the scorer is wholly wrong in one direction each, join the labelled ones. They keep
    a sample in which all labels agree with the scorer from looking certain.
    """

    def __init__(self, marks: Sample, labels: Mapping[int, float]) -> None:
        scorer, weights = np.asarray(marks.values, float), np.asarray(marks.weights or np.ones(len(marks.values)))
        cluster_of = np.unique(marks.clusters, return_inverse=True)[1]
        people, labelled = np.zeros(len(scorer)), np.zeros(len(scorer))
        people[list(labels)], labelled[list(labels)] = list(labels.values()), weights[list(labels)]
        self.people, self.scorer_on_labelled = (float(np.average(of, weights=labelled)) for of in (people, scorer))
        self.scorer_on_all = float(np.average(scorer, weights=weights))

        def totals(values: Floats, imaginary: Sequence[float]) -> Floats:
            return np.r_[np.bincount(cluster_of, values), imaginary]

        real_sizes = np.bincount(cluster_of, labelled)
        size = float(real_sizes @ real_sizes / real_sizes.sum())
        sizes = np.r_[real_sizes, size, size]
        self._freedom = sizes.sum() / size - 1
        self._people_centre, self._people_influence = _influence(totals(labelled * people, (size, 0)), sizes)
        centre, influence = _influence(totals(labelled * scorer, (0, size)), sizes)
        _, on_all = _influence(totals(weights * scorer, (0, 0)), totals(weights, (0, 0)))
        self._gap, self._scorer_influence = self.scorer_on_all - centre, influence - on_all
        # This is the weight that gives the least variance. A scorer that is of no use gets 0.
        best = self._people_influence @ self._scorer_influence / (self._scorer_influence @ self._scorer_influence)
        self.trust = float(np.clip(best, 0, 1))

    def estimate(self, trust: float) -> Estimate:
        influence = self._people_influence - trust * self._scorer_influence
        error = np.sqrt(influence @ influence * (1 + 1 / self._freedom))
        # The first terms of Student's quantile, since SciPy is too slow to import for a page.
        reach = error * (Z + (Z**3 + Z) / (4 * self._freedom))
        value = self.people + trust * (self.scorer_on_all - self.scorer_on_labelled)
        centre = self._people_centre + trust * self._gap
        return around(*np.clip([value, centre - reach, centre + reach], 0, 1).tolist())


def _influence(totals: Floats, sizes: Floats) -> tuple[float, Floats]:
    """The mean of some clusters, and how far each moves it."""
    mean = totals.sum() / sizes.sum()
    return float(mean), (totals - mean * sizes) / sizes.sum()


def _spanning(estimates: Sequence[Estimate]) -> Estimate:
    """The first one's value, in an interval that holds them all."""
    return around(
        estimates[0].value, min(case.low or 0 for case in estimates), max(case.high or 0 for case in estimates)
    )


@dataclass(frozen=True)
class LabelledReply:
    cluster: str
    # The scorer's mark, and each person's. All are from 0 to 1.
    mark: float
    labels: Sequence[float]


def scorer_agreement(replies: Sequence[LabelledReply]) -> Estimate | None:
    """How well the scorer agrees with one person: 1 less the distance between their marks. None with too few."""
    return _agreement([(reply.cluster, [(reply.mark, label) for label in reply.labels]) for reply in replies])


def mutual_agreement(replies: Sequence[LabelledReply]) -> Estimate | None:
    """The same between two people, on the replies that several have labelled."""
    return _agreement([(reply.cluster, list(combinations(reply.labels, 2))) for reply in replies])


def _agreement(compared: Sequence[tuple[str, Sequence[tuple[float, float]]]]) -> Estimate | None:
    """Each reply weighs the same, however many people labelled it."""
    clusters = [cluster for cluster, pairs in compared if pairs]
    values = [fmean(1 - abs(first - second) for first, second in pairs) for _, pairs in compared if pairs]
    return mean_estimate(Sample(values, clusters)) if len(set(clusters)) >= FEWEST_CLUSTERS else None
