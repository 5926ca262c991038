"""Combine scenarios into dimensions, and dimensions into the overall score."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evaluation import metrics, scenarios
from evaluation.formats.schema import Prediction, Scores
from evaluation.formats.suite import Dimension, Suite
from evaluation.running import SCORING_VERSION
from evaluation.running.planning import plan_items
from evaluation.running.scenario_scores import chance_sample, metric_samples, originals_of, sample_for, summarise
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


class Tally:
    """A run's values on every instance, ready to be averaged over any scenarios."""

    def __init__(self, predictions: Iterable[Prediction]) -> None:
        grouped = defaultdict(list)
        for prediction in predictions:
            grouped[prediction.scenario].append(prediction)
        self.predictions = dict(grouped)
        self.samples = {name: metric_samples(group) for name, group in grouped.items()}
        self._chances: dict[tuple[str, str], Sample] = {}

    def covers(self, dimension: Dimension) -> bool:
        return all(self.sample(*part) for part in dimension.parts)

    def sample(self, metric: str, scenario: str) -> Sample | None:
        samples = self.samples.get(scenario, {})
        if (
            samples
            and metric not in samples
            and (made := sample_for(metrics.described(metric), self.predictions[scenario]))
        ):
            samples[metric] = made
        return samples.get(metric)

    def chance(self, metric: str, scenario: str) -> Sample:
        if (key := (metric, scenario)) not in self._chances:
            self._chances[key] = chance_sample(self.predictions[scenario], metrics.described(metric))
        return self._chances[key]

    def average(self, dimension: Dimension, *, corrected: bool = True) -> Average:
        return self._mean(dimension, dimension.parts, corrected, drops=False)

    def drop(self, dimension: Dimension, *, corrected: bool = True) -> Average | None:
        """What the perturbed copies cost, on the dimension's scale."""
        parts = [(metric, scenario) for metric, scenario in dimension.parts if metrics.described(metric).drop]
        return self._mean(dimension, parts, corrected, drops=True) if parts else None

    def _mean(self, dimension: Dimension, parts: Sequence[tuple[str, str]], corrected: bool, *, drops: bool) -> Average:
        rows, steps, bounds = [], [], []
        for name, scenario in parts:
            metric = metrics.described(name)
            floor, span = metric.scale(self.chance(name, scenario).mean if corrected else 0)
            sample = self.sample(name, scenario) or self.samples[scenario][name]
            if drops:
                sample, floor = self.samples[scenario][metric.drop or name], 0
            rows.append((np.r_[sample.mean, sample.resampled_means(prior=1 / len(parts))] - floor) / span)
            steps.append(1 / sample.cluster_count / abs(span))
            bounds.append(sorted((np.array(sample.bounds) - floor) / span))
        weights = [1 / len(dimension.metrics[name]) if dimension.balanced else 1 for name, _ in parts]
        shares = np.array(weights) / sum(weights)
        low, high = shares @ np.array(bounds)
        return Average(shares @ np.array(rows), weighted_step(np.array(steps), shares), (float(low), float(high)))


def score_run(suite: Suite, predictions: Iterable[Prediction]) -> Scores:
    """A dimension with an unmeasured scenario has no score, and then the run has no overall score. It needs no data."""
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
        drops={name: drop.estimate(clipped=False) for name in covered if (drop := tally.drop(covered[name]))},
        scenarios={
            name: summarise(group, tally.samples[name], scenarios.described(suite.entry(name)))
            for name, group in tally.predictions.items()
        },
    )


def with_pooled_figures(
    scores: Scores, suite: Suite, predictions: Sequence[Prediction], stated: Scores | None = None
) -> Scores:
    """Add figures of a whole sample, such as BBQ's bias scores. They need the data, and enter no dimension.

    They read the answers, so a scenario with a withheld reply keeps those that were `stated` for it.
    """
    summaries = dict(scores.scenarios)
    incomplete = {prediction.scenario for prediction in predictions if prediction.withheld}
    for name, summary in scores.scenarios.items():
        if not (pooled := scenarios.of(suite.entry(name)).pooled):
            continue
        said = defaultdict(list)
        for stored in (stored for stored in originals_of(predictions) if stored.scenario == name):
            said[stored.instance_id].append(stored.answer)
        originals = (item.instance for item in plan_items(suite, name) if not item.perturbation)
        answered = [(instance, answer) for instance in originals for answer in said[instance.id]]
        figures = summary.metrics | {
            key: Estimate(value=round(value, 9))
            for key, figure in pooled.items()
            if (value := figure(answered)) is not None
        }
        if name in incomplete:
            earlier = stated.scenarios[name].metrics if stated and name in stated.scenarios else {}
            figures = summary.metrics | {key: earlier[key] for key in pooled if key in earlier}
        ordered = {key: figures[key] for key in metrics.in_order(figures)}
        summaries[name] = summary.model_copy(update={"metrics": ordered})
    return scores.model_copy(update={"scenarios": summaries})


def scored_fields(suite: Suite, predictions: Sequence[Prediction], stated: Scores | None = None) -> dict[str, Any]:
    """The part of a record's header that scoring decides."""
    scores = with_pooled_figures(score_run(suite, predictions), suite, predictions, stated)
    return {"scoring_version": SCORING_VERSION, "scores": scores, "prediction_count": len(predictions)}
