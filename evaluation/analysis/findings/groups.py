"""Scores by sub-group: at each level of difficulty, and where a model really differs from the rest of a scenario."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from pydantic import BaseModel

from evaluation import scenarios
from evaluation.formats.schema import Prediction
from evaluation.formats.suite import Dimension, Suite
from evaluation.running.aggregation import Tally
from evaluation.scenarios.base import BY_LEVEL, NO_GROUP
from evaluation.statistics.intervals import ALPHA, Estimate


class Standout(BaseModel):
    scenario: str
    group: str
    is_strong: bool
    # The score on the scenario's other sub-groups.
    rest: float
    p_value: float


@dataclass(frozen=True)
class _Test:
    result: Standout
    # The smallest p-value that a sub-group of this size could have had.
    floor: float


def standouts(originals: Sequence[Prediction]) -> list[Standout]:
    """Those that pass Fisher's exact test, with a 5% chance of any false find in the whole run. Surest first."""
    credits: dict[str, dict[str, dict[str, list[float]]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for one in originals:
        credits[one.scenario][one.group][one.cluster_id].append(one.scores["accuracy"])
    tests = [
        test
        for scenario, groups in credits.items()
        for test in _tests(scenario, {name: list(map(fmean, clusters.values())) for name, clusters in groups.items()})
    ]
    # Tarone's form of Bonferroni's correction: a sub-group too small ever to pass costs the others nothing.
    count = 1
    while sum(test.floor <= ALPHA / count for test in tests) > count:
        count += 1
    found = (test.result for test in tests if test.result.p_value <= ALPHA / count)
    return sorted(found, key=lambda one: (one.p_value, one.scenario, one.group))


def _tests(scenario: str, groups: dict[str, list[float]]) -> Iterator[_Test]:
    """A cluster counts once, and its partial credit as a share of a right answer."""
    size, total = sum(map(len, groups.values())), sum(map(sum, groups.values()))
    for name, own in groups.items():
        if name == NO_GROUP or len(own) == size:
            continue
        rest = (total - sum(own)) / (size - len(own))
        is_strong = fmean(own) > rest
        chances = _hypergeometric(size, round(total), len(own))
        # Rounded towards the rest, so that partial credit never adds to the evidence.
        right = round(sum(own), 6)
        tail = chances[math.floor(right) :] if is_strong else chances[: math.ceil(right) + 1]
        possible = [chance for chance in chances if chance]
        result = Standout(scenario=scenario, group=name, is_strong=is_strong, rest=rest, p_value=min(1, 2 * sum(tail)))
        yield _Test(result, 2 * min(possible[0], possible[-1]))


def _hypergeometric(size: int, right: int, drawn: int) -> list[float]:
    ways = math.comb(size, drawn)
    return [math.comb(right, count) * math.comb(size - right, drawn - count) / ways for count in range(drawn + 1)]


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
