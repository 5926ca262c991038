"""Combine scenarios into dimensions, and dimensions into the overall score."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from evaluation import scenarios
from evaluation.formats.schema import Prediction, Scores
from evaluation.scoring.measures import MEASURES
from evaluation.scoring.scenarios import measure_samples, summarise
from evaluation.statistics.intervals import Estimate, from_resamples
from evaluation.statistics.resampling import Floats, Sample
from evaluation.suites.schema import Suite


@dataclass(frozen=True)
class ScoredRun:
    scores: Scores
    # By dimension. They are paired between runs, so rank ranges need no predictions.
    resamples: dict[str, Floats]


def score_run(suite: Suite, predictions: Iterable[Prediction]) -> ScoredRun:
    """A dimension with an unmeasured scenario has no score, and then the run has no overall score."""
    grouped = defaultdict(list)
    for prediction in predictions:
        grouped[prediction.scenario].append(prediction)
    samples = {name: measure_samples(group) for name, group in grouped.items()}
    chance = {name: scenarios.select(name)[0].chance for name in grouped}

    values, drops = {}, {}
    for name, dimension in suite.dimensions.items():
        if not all(dimension.metric in samples.get(scenario, {}) for scenario in dimension.scenarios):
            continue
        measure = MEASURES[dimension.metric]
        floors = [chance[scenario] * measure.has_chance_level for scenario in dimension.scenarios]
        means = _means([samples[scenario][dimension.metric] for scenario in dimension.scenarios])
        values[name] = np.mean([(m - c) / (1 - c) for m, c in zip(means, floors, strict=True)], axis=0).clip(0, 1)
        if measure.drop:
            lost = _means([samples[scenario][measure.drop] for scenario in dimension.scenarios])
            drops[name] = np.mean([m / (1 - c) for m, c in zip(lost, floors, strict=True)], axis=0)

    overall = None
    if len(values) == len(suite.dimensions):
        weighted = [values[name] * dimension.weight for name, dimension in suite.dimensions.items()]
        overall = _estimate(np.sum(weighted, axis=0))
    scores = Scores(
        overall=overall,
        dimensions={name: _estimate(value) for name, value in values.items()},
        drops={name: _estimate(drop) for name, drop in drops.items()},
        scenarios={name: summarise(group, samples[name], chance[name]) for name, group in grouped.items()},
    )
    return ScoredRun(scores, {name: value[1:] for name, value in values.items()})


def _means(samples: Sequence[Sample]) -> list[Floats]:
    """For each sample, its mean followed by its resampled means, so that one formula serves both."""
    return [np.r_[sample.mean, sample.resampled_means(prior=1 / len(samples))] for sample in samples]


def _estimate(value_and_resamples: Floats) -> Estimate:
    return from_resamples(float(value_and_resamples[0]), value_and_resamples[1:])
