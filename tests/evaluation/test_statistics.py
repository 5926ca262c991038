import numpy as np
import pytest

from evaluation.statistics.intervals import from_resamples, mean_estimate
from evaluation.statistics.ranks import Contest
from evaluation.statistics.resampling import Sample
from tests.support.marks import slow_cases


def independent(values, prefix=""):
    return Sample(list(map(float, values)), [f"{prefix}{index}" for index in range(len(values))])


def contest(*models):
    samples = list(map(independent, models))
    return Contest(
        [sample.mean for sample in samples], [sample.resampled_means() for sample in samples], step=1 / len(models[0])
    )


def rank_ranges(*models):
    return [(rank.best, rank.worst) for rank in contest(*models).ranks(range(len(models)))]


@pytest.mark.parametrize(
    ("right", "count", "low", "high"), [(0, 10, 0, 0.278), (8, 10, 0.490, 0.943), (20, 20, 0.839, 1)]
)
def test_small_samples_get_the_binomial_score_interval_and_the_bootstrap_is_as_wide(right, count, low, high):
    sample = independent([1] * right + [0] * (count - right))
    exact, resampled = mean_estimate(sample), from_resamples(sample.mean, sample.resampled_means())
    assert (exact.low, exact.high) == pytest.approx((low, high), abs=5e-4)
    assert (resampled.low, resampled.high) == pytest.approx((low, high), abs=0.025)


def test_repeating_an_instance_within_its_cluster_does_not_narrow_the_interval():
    once = independent([1, 0] * 20)
    repeated = Sample(once.values * 9, once.clusters * 9)
    assert np.allclose(once.resampled_means(), repeated.resampled_means())


def test_resamples_depend_on_cluster_ids_and_not_on_order():
    sample = independent([1, 0, 0, 1, 1])
    assert np.array_equal(
        sample.resampled_means(), Sample(sample.values[::-1], sample.clusters[::-1]).resampled_means()
    )


@pytest.mark.parametrize(
    ("truth", "count", "tasks"), [(0.5, 30, 1), (0.9, 30, 1), *slow_cases((0.97, 20, 5), (0.3, 40, 4))]
)
def test_the_interval_of_an_average_of_tasks_covers_the_truth(truth, count, tasks):
    rng = np.random.default_rng(0)
    covered = []
    for trial in range(300):
        samples = [independent(rng.random(count) < truth, f"{trial}/{task}/") for task in range(tasks)]
        resamples = np.mean([sample.resampled_means(prior=1 / tasks) for sample in samples], axis=0)
        estimate = from_resamples(np.mean([sample.mean for sample in samples]), resamples)
        covered.append(estimate.low <= truth <= estimate.high)
    assert 0.93 <= np.mean(covered) < 0.995


@pytest.mark.parametrize(("disagreements", "expected"), [(4, [(1, 2), (1, 2)]), (6, [(1, 1), (2, 2)])])
def test_ranks_separate_where_the_exact_paired_test_does(disagreements, expected):
    # Exact p is 0.125 and 0.031. At five it is 0.063, too near 0.05 for 1,000 resamples to settle.
    shared = [1, 0] * 100
    assert rank_ranges(shared + [1] * disagreements, shared + [0] * disagreements) == expected


def test_more_models_take_more_evidence_to_separate():
    better, worse = [1, 0] * 100 + [1] * 6, [1, 0] * 100 + [0] * 6
    assert rank_ranges(better, *[worse] * 9)[0] == (1, 10)


def test_equal_scores_share_a_rank():
    assert [rank.place for rank in contest([1, 0], [0, 1], [0, 0]).ranks(range(3))] == [1, 1, 3]


def test_models_that_never_disagreed_may_still_differ_by_the_rule_of_three():
    difference = contest([1, 0] * 25, [1, 0] * 25).difference(0, 1)
    assert (difference.estimate.value, difference.strength) == (0, "none")
    assert (difference.estimate.low, difference.estimate.high) == pytest.approx((-0.06, 0.06), abs=1e-3)


@pytest.mark.parametrize(("comparisons", "strength"), [(1, "clear"), (30, "suggestive")])
def test_a_difference_is_only_suggestive_among_many(comparisons, strength):
    shared = [1, 0] * 100
    assert contest(shared + [1] * 7, shared + [0] * 7).difference(0, 1, comparisons).strength == strength
