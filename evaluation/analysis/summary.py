"""What is derived from a run's predictions once, so that rankings and comparisons need never read them."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evaluation import metrics
from evaluation.analysis.effort import efforts_of
from evaluation.formats.record import RunRecord
from evaluation.formats.suite import Dimension
from evaluation.running.aggregation import Tally
from evaluation.statistics.intervals import from_resamples
from evaluation.statistics.resampling import Floats
from evaluation.statistics.weighting import adds_noise, weighted_step

# Sites store what `derive` gives. Raise this with any change to it, and they derive it again at their next start.
SUMMARY_VERSION = 3


@dataclass(frozen=True)
class Spread:
    """How some scores vary with the choice of questions. Each field has an entry for each score."""

    # Its value before clipping and then its resamples. They are float32 everywhere, so that all rankings agree.
    draws: Floats
    # How far a typical cluster can move it.
    steps: Floats
    is_noisy: NDArray[np.bool_]

    @classmethod
    def of(cls, draws: ArrayLike, steps: ArrayLike) -> Self:
        rounded: Floats = np.asarray(draws, dtype="<f4")
        return cls(rounded, np.array(steps), adds_noise(rounded))

    @cached_property
    def covariance(self) -> Floats:
        """Of the resamples of the scores that can move a sum. The others' rows and columns are 0."""
        resamples = self.draws[:, 1:]
        deviations = (resamples - resamples.mean(axis=1, keepdims=True)) * self.is_noisy[:, None]
        return deviations @ deviations.T / resamples.shape[1]

    def summed(self, weights: Floats) -> "Spread":
        """The spread of the weighted sum alone, which takes much less memory."""
        total = (self.is_noisy * weights).astype(np.float32) @ self.draws
        return Spread(total[None], np.array([weighted_step(self.steps, weights)]), np.array([True]))


@dataclass(frozen=True)
class RunSummary:
    """All that a ranking needs of a run. `scores` and `spread` have an entry for each dimension."""

    headline: dict[str, Any]
    scores: Floats
    spread: Spread

    @classmethod
    def unpack(cls, headline: dict[str, Any], draws: bytes | memoryview, dimensions: Collection[str]) -> Self:
        scores = np.array([headline["dimensions"][name]["value"] for name in dimensions])
        steps = [headline["steps"][name] for name in dimensions]
        spread = Spread.of(unpack_floats(draws).reshape(len(dimensions), -1), steps)
        if "unclipped" not in headline:
            # The headlines in a snapshot are never derived again, and those of 1.0 lack this part.
            listed = zip(dimensions, spread.draws, strict=True)
            unclipped = {name: _unclipped(headline["dimensions"][name], own) for name, own in listed}
            headline = headline | {"unclipped": unclipped}
        return cls(headline, scores, spread)


def _unclipped(clipped: dict[str, float], draws: Floats) -> dict[str, float]:
    return clipped if clipped["low"] > 0 else dict(from_resamples(float(draws[0]), draws[1:], (-np.inf, 1)))


@dataclass(frozen=True)
class Derived:
    """In the form in which a site stores it."""

    # Every figure that a board shows, as JSON.
    headline: dict[str, Any]
    # Packed floats: for each dimension that was measured, its value before clipping and then its resamples.
    draws: dict[str, bytes]
    # Packed floats: the resamples of each scenario's score.
    resamples: dict[str, bytes]

    def ranked_on(self, dimensions: Collection[str]) -> RunSummary:
        return RunSummary.unpack(self.headline, b"".join(self.draws[name] for name in dimensions), dimensions)


def derive(record: RunRecord, categories: Mapping[str, str]) -> Derived:
    """`categories` gives each scenario's category."""
    header, tally = record.header, Tally(record.predictions)
    dimensions = {name: header.suite.dimensions[name] for name in header.scores.dimensions}
    averages = {name: tally.average(dimension) for name, dimension in dimensions.items()}
    raw_drops = {name: tally.drop(dimension, corrected=False) for name, dimension in dimensions.items()}
    worst_cases = defaultdict(set)
    for metric, scenario in (part for dimension in dimensions.values() for part in dimension.parts):
        if metrics.described(metric).reducer == "worst":
            worst_cases[metric].add(scenario)
    members = defaultdict(list)
    for scenario, category in categories.items():
        if scenario in tally.samples:
            members[category].append(scenario)
    groupings = {name: Dimension(weight=0, metrics={"accuracy": tuple(listed)}) for name, listed in members.items()}

    def mean(part: Dimension, *, corrected: bool) -> dict[str, Any]:
        return dict(tally.average(part, corrected=corrected).estimate(clipped=False))

    headline = {
        **header.scores.model_dump(mode="json", exclude={"scenarios"}),
        **header.model_dump(mode="json", include={"efficiency"}),
        "unclipped": {name: dict(average.estimate(clipped=False)) for name, average in averages.items()},
        "categories": {name: mean(grouping, corrected=True) for name, grouping in groupings.items()},
        "raw_dimensions": {name: mean(dimension, corrected=False) for name, dimension in dimensions.items()},
        "raw_categories": {name: mean(grouping, corrected=False) for name, grouping in groupings.items()},
        "raw_drops": {name: dict(drop.estimate(clipped=False)) for name, drop in raw_drops.items() if drop},
        "scenarios": {name: scores.metrics["accuracy"].value for name, scores in header.scores.scenarios.items()},
        # The chance level of a worst case depends on the model's answers. Other metrics have their scenario's.
        "chances": {
            metric: {scenario: round(tally.chance(metric, scenario).mean, 9) for scenario in sorted(listed)}
            for metric, listed in worst_cases.items()
        },
        "effort": efforts_of(record),
        "steps": {name: average.step for name, average in averages.items()},
    }
    return Derived(
        headline,
        {name: _pack(average.draws) for name, average in averages.items()},
        {name: _pack(samples["accuracy"].resampled_means()) for name, samples in tally.samples.items()},
    )


def unpack_floats(packed: bytes | memoryview) -> Floats:
    return np.frombuffer(packed, dtype="<f4")


def _pack(floats: ArrayLike) -> bytes:
    return np.asarray(floats, dtype="<f4").tobytes()
