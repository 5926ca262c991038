"""Seeded simulations: do the intervals and the rank ranges hold the truth?

A board has six models and four dimensions. Its questions come in clusters of three that share their difficulty,
and chance is one half, so a true score can lie at, below or above the point where dimensions are clipped.
"""

from functools import cache

import numpy as np
import pytest

from evaluation.analysis.findings.groups import standouts
from evaluation.formats.schema import Prediction, Turn
from evaluation.formats.suite import Dimension
from evaluation.running.aggregation import Tally
from evaluation.statistics.ranks import Contest
from evaluation.statistics.weighting import adds_noise, weighted_estimate, weighted_step
from tests.support.marks import slow_cases

TRIALS, CLUSTER_SIZE = 300, 3
WEIGHTS = np.array([0.4, 0.3, 0.2, 0.1])
TURN = Turn(prompt_hash="", request_hash="", examples=0, finish_reason="stop")
# Each model's true accuracy in each dimension.
BOARDS = {
    "close": [[0.70 + 0.01 * model] * 4 for model in range(6)],
    "spread": [[0.55 + 0.08 * model] * 4 for model in range(6)],
    "at chance": [[0.5] * 4, [0.5, 0.5, 0.5, 0.52], [0.3, 0.3, 0.3, 0.56], [0.52] * 4, [0.4, 0.6, 0.4, 0.6], [0.6] * 4],
    "at the ceiling": [[0.94 + 0.01 * model] * 4 for model in range(6)],
}


@cache
def prediction(scenario, cluster, member, right, group=""):
    return Prediction(
        scenario=scenario,
        instance_id=f"{cluster}/{member}",
        cluster_id=str(cluster),
        group=group,
        turns=[TURN],
        chance=0.5,
        answer=None,
        scores={"accuracy": right},
    )


def simulate(rng, accuracies, clusters):
    """Every model's averages. A cluster's luck is shared by its questions and, in part, by the models."""
    shared = rng.random((4, clusters, 1))
    for model in accuracies:
        by_cluster = np.where(rng.random(shared.shape) < 0.5, shared, rng.random(shared.shape))
        size = (4, clusters, CLUSTER_SIZE)
        right = np.where(rng.random(size) < 0.8, by_cluster, rng.random(size)) < np.array(model)[:, None, None]
        tally = Tally(
            prediction(str(task), *place, float(is_right)) for (task, *place), is_right in np.ndenumerate(right)
        )
        yield [tally.average(Dimension(weight=0, metrics={"accuracy": [str(task)]})) for task in range(4)]


@pytest.mark.parametrize(
    ("board", "clusters"), [("close", 12), *slow_cases(("spread", 30), ("at chance", 20), ("at the ceiling", 12))]
)
def test_intervals_differences_and_rank_ranges_cover_the_truth(board, clusters):
    rng = np.random.default_rng(0)
    true_dimensions = (2 * np.array(BOARDS[board]) - 1).clip(0)
    truths = true_dimensions @ WEIGHTS
    true_ranks = 1 + (truths > truths[:, None]).sum(axis=1)
    covered = {"dimension": [], "overall": [], "difference": [], "rank": []}
    for _ in range(TRIALS):
        models = list(simulate(rng, BOARDS[board], clusters))
        draws = [np.array([average.draws for average in averages]) for averages in models]
        overall = [weighted_estimate(drawn, WEIGHTS) for drawn in draws]
        step = weighted_step(np.array([average.step for average in models[0]]), WEIGHTS)
        contest = Contest(
            [estimate.value for estimate in overall],
            [(WEIGHTS * adds_noise(drawn)) @ drawn[:, 1:] for drawn in draws],
            step,
        )
        first = [averages[0].estimate() for averages in models]
        leads = [contest.difference(index, index - 1).estimate for index in range(6)]
        for name, estimates, truth in (
            ("dimension", first, true_dimensions[:, 0]),
            ("overall", overall, truths),
            ("difference", leads, truths - np.roll(truths, 1)),
        ):
            covered[name].append(
                [estimate.low <= true <= estimate.high for estimate, true in zip(estimates, truth, strict=True)]
            )
        covered["rank"].append(
            [rank.best <= true <= rank.worst for rank, true in zip(contest.ranks(range(6)), true_ranks, strict=True)]
        )
    rates = {name: np.mean(hits, axis=0) for name, hits in covered.items()}
    print({name: f"{rate.mean():.3f}, at least {rate.min():.3f}" for name, rate in rates.items()})
    assert all(rate.mean() >= 0.93 for rate in rates.values()), rates
    assert min(rates["overall"].min(), rates["rank"].min()) >= 0.93, rates


def grouped(rng, accuracies):
    return [
        prediction("task", f"{group}/{number}", 0, float(rng.random() < accuracy), str(group))
        for group, accuracy in enumerate(accuracies)
        for number in range(15)
    ]


def test_sub_groups_that_differ_only_by_luck_seldom_stand_out():
    rng = np.random.default_rng(0)
    assert np.mean([bool(standouts(grouped(rng, [0.6] * 12))) for _ in range(TRIALS)]) <= 0.05


def test_sub_groups_that_really_differ_stand_out():
    groups = standouts(grouped(np.random.default_rng(0), [0, 1, *[0.5] * 10]))
    assert {standout.group: standout.is_strong for standout in groups} == {"0": False, "1": True}
