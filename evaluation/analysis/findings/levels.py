"""The score at each level of difficulty, across the scenarios that have levels."""

from collections import defaultdict
from collections.abc import Sequence

from evaluation import scenarios
from evaluation.formats.schema import Prediction
from evaluation.formats.suite import Dimension, Suite
from evaluation.running.aggregation import Tally
from evaluation.scenarios.base import BY_LEVEL
from evaluation.statistics.intervals import Estimate


def level_scores(suite: Suite, originals: Sequence[Prediction]) -> dict[str, Estimate]:
    """On the scale where 0 is chance, and not clipped."""
    levelled = {entry.name for entry in suite.scenarios if scenarios.of(entry).grouped_by == BY_LEVEL}
    members = defaultdict(list)
    for one in originals:
        if one.scenario in levelled:
            members[one.group].append(one)
    tallies = {level: Tally(some) for level, some in sorted(members.items())}
    return {
        level: tally.average(Dimension(weight=0, metrics={"accuracy": tuple(tally.samples)})).estimate(clipped=False)
        for level, tally in tallies.items()
    }
