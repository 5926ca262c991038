"""Combine scenarios into dimensions, and dimensions into the overall score. It needs no benchmark data."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evaluation import scenarios
from evaluation.formats.schema import Prediction, Scores
from evaluation.scoring.measures import MEASURES
from evaluation.scoring.scenarios import chance_level, measure_samples, summarise
from evaluation.statistics.intervals import Estimate, from_resamples
from evaluation.statistics.resampling import Floats, Sample
from evaluation.suites.schema import Dimension, Suite


@dataclass(frozen=True)
class ScoredRun:
    scores: Scores
    # By dimension. They are paired between runs, so rank ranges need no predictions.
    resamples: dict[str, Floats]


@dataclass(frozen=True)
class _Term:
    sample: Sample
    share: float
    # What counts as 0, and what counts as one unit.
    floor: float
    span: float


def score_run(suite: Suite, predictions: Iterable[Prediction]) -> ScoredRun:
    """A dimension with an unmeasured scenario has no score, and then the run has no overall score."""
    grouped = defaultdict(list)
    for prediction in predictions:
        grouped[prediction.scenario].append(prediction)
    samples = {name: measure_samples(group) for name, group in grouped.items()}
    chance = {name: chance_level(group) for name, group in grouped.items()}

    values, drops = {}, {}
    for name, dimension in suite.dimensions.items():
        if all(metric in samples.get(scenario, {}) for metric, scenario in dimension.parts):
            scored, lost = _terms(dimension, samples, chance)
            values[name] = _mean(scored).clip(0, 1)
            if lost:
                drops[name] = _mean(lost)

    overall = None
    if len(values) == len(suite.dimensions):
        weighted = [values[name] * dimension.weight for name, dimension in suite.dimensions.items()]
        overall = _estimate(np.sum(weighted, axis=0))
    scores = Scores(
        overall=overall,
        dimensions={name: _estimate(value) for name, value in values.items()},
        drops={name: _estimate(drop) for name, drop in drops.items()},
        scenarios={
            name: summarise(group, samples[name], scenarios.select(name)[0].grouped_by)
            for name, group in grouped.items()
        },
    )
    return ScoredRun(scores, {name: value[1:] for name, value in values.items()})


def _terms(
    dimension: Dimension, samples: Mapping[str, Mapping[str, Sample]], chance: Mapping[str, float]
) -> tuple[list[_Term], list[_Term]]:
    """The terms of the dimension's score, and those of its drop."""
    scored, lost = [], []
    for metric, scenario in dimension.parts:
        measure = MEASURES[metric]
        share = 1 / len(dimension.metrics[metric]) if dimension.balanced else 1
        floor = chance[scenario] * measure.has_chance_level
        scored.append(_Term(samples[scenario][metric], share, floor, 1 - floor))
        if measure.drop:
            lost.append(_Term(samples[scenario][measure.drop], share, 0, 1 - floor))
    return scored, lost


def _mean(terms: Sequence[_Term]) -> Floats:
    """The value followed by its resamples, so that one formula serves both."""
    rows = [
        (np.r_[term.sample.mean, term.sample.resampled_means(prior=1 / len(terms))] - term.floor) / term.span
        for term in terms
    ]
    return np.average(rows, axis=0, weights=[term.share for term in terms])


def _estimate(value_and_resamples: Floats) -> Estimate:
    return from_resamples(float(value_and_resamples[0]), value_and_resamples[1:])
