"""Figures of a whole sample, such as BBQ's bias scores. They need the benchmark's data, and enter no dimension."""

from collections.abc import Sequence

from evaluation import scenarios
from evaluation.formats.schema import Prediction, Scores
from evaluation.formats.suite import Suite
from evaluation.running.measures import in_order
from evaluation.running.planning import plan_scenario
from evaluation.statistics.intervals import Estimate


def with_pooled_figures(scores: Scores, suite: Suite, predictions: Sequence[Prediction]) -> Scores:
    summaries = dict(scores.scenarios)
    for name, summary in scores.scenarios.items():
        if not (pooled := scenarios.of(suite.entry(name)).pooled):
            continue
        said = {one.instance_id: one.answer for one in predictions if one.scenario == name and not one.perturbation}
        originals = (
            item.instance for shard in plan_scenario(suite, name) for item in shard.items if not item.perturbation
        )
        answered = [(instance, said[instance.id]) for instance in originals if instance.id in said]
        figures = summary.metrics | {
            key: Estimate(value=round(value, 9))
            for key, figure in pooled.items()
            if (value := figure(answered)) is not None
        }
        summaries[name] = summary.model_copy(update={"metrics": {key: figures[key] for key in in_order(figures)}})
    return scores.model_copy(update={"scenarios": summaries})
