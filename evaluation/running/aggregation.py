"""Combine scenarios into dimensions, and dimensions into the overall score. It needs no benchmark data."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from evaluation import scenarios
from evaluation.formats.schema import Prediction, Scores
from evaluation.formats.suite import Dimension, Suite
from evaluation.running.measures import MEASURES
from evaluation.running.scenario_scores import chance_level, measure_samples, summarise
from evaluation.statistics.intervals import Estimate, from_resamples
from evaluation.statistics.resampling import Floats, Sample
from evaluation.statistics.weighting import weighted_estimate, weighted_step


@dataclass(frozen=True)
class Average:
    """A mean over scenarios, before any clipping."""

    # The value followed by its resamples, so that one formula serves both. They are paired between runs.
    draws: Floats
    # How far a typical cluster can move it.
    step: float
    bounds: tuple[float, float]

    def estimate(self, *, clipped: bool = True) -> Estimate:
        return from_resamples(float(self.draws[0]), self.draws[1:], (0, 1) if clipped else self.bounds)


@dataclass(frozen=True)
class _Term:
    sample: Sample
    share: float
    # What counts as 0, and what counts as one unit.
    floor: float
    span: float


class Tally:
    """A run's values on every instance, ready to be averaged over any scenarios."""

    def __init__(self, predictions: Iterable[Prediction]) -> None:
        grouped = defaultdict(list)
        for prediction in predictions:
            grouped[prediction.scenario].append(prediction)
        self.predictions = dict(grouped)
        self.samples = {name: measure_samples(group) for name, group in grouped.items()}
        self._chance = {name: chance_level(group) for name, group in grouped.items()}

    def covers(self, dimension: Dimension) -> bool:
        return all(metric in self.samples.get(scenario, {}) for metric, scenario in dimension.parts)

    def average(self, dimension: Dimension, *, corrected: bool = True) -> Average:
        return _mean([self._term(dimension, *part, corrected) for part in dimension.parts])

    def drop(self, dimension: Dimension, *, corrected: bool = True) -> Average | None:
        """What the perturbed copies cost, on the dimension's scale."""
        terms = []
        for metric, scenario in dimension.parts:
            if drop := MEASURES[metric].drop:
                scored = self._term(dimension, metric, scenario, corrected)
                terms.append(_Term(self.samples[scenario][drop], scored.share, 0, scored.span))
        return _mean(terms) if terms else None

    def _term(self, dimension: Dimension, metric: str, scenario: str, corrected: bool) -> _Term:
        share = 1 / len(dimension.metrics[metric]) if dimension.balanced else 1
        floor = self._chance[scenario] if corrected and MEASURES[metric].has_chance_level else 0
        return _Term(self.samples[scenario][metric], share, floor, 1 - floor)


def score_run(suite: Suite, predictions: Iterable[Prediction]) -> Scores:
    """A dimension with an unmeasured scenario has no score, and then the run has no overall score."""
    tally = Tally(predictions)
    covered = {name: dimension for name, dimension in suite.dimensions.items() if tally.covers(dimension)}
    averages = {name: tally.average(dimension) for name, dimension in covered.items()}
    overall = None
    if covered and len(covered) == len(suite.dimensions):
        weights = np.array([dimension.weight for dimension in covered.values()])
        overall = weighted_estimate(np.array([average.draws for average in averages.values()]), weights)
    return Scores(
        overall=overall,
        dimensions={name: average.estimate() for name, average in averages.items()},
        drops={name: drop.estimate(clipped=False) for name, one in covered.items() if (drop := tally.drop(one))},
        scenarios={
            name: summarise(group, tally.samples[name], scenarios.of(suite.entry(name)).grouped_by)
            for name, group in tally.predictions.items()
        },
    )


def _mean(terms: Sequence[_Term]) -> Average:
    rows = [
        (np.r_[term.sample.mean, term.sample.resampled_means(prior=1 / len(terms))] - term.floor) / term.span
        for term in terms
    ]
    shares = np.array([term.share for term in terms]) / sum(term.share for term in terms)
    steps = np.array([1 / term.sample.cluster_count / term.span for term in terms])
    low, high = shares @ np.array([(np.array(term.sample.bounds) - term.floor) / term.span for term in terms])
    return Average(shares @ np.array(rows), weighted_step(steps, shares), (float(low), float(high)))
