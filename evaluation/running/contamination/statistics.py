"""From the probe's stored numbers to its statistics. Every p-value is one-sided."""

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist, fmean

import numpy as np

from evaluation.formats.contamination import BenchmarkEvidence, Contamination, MinKTest, OrderTest, Trial
from evaluation.statistics.intervals import ALPHA, around
from evaluation.statistics.resampling import Floats, hashed_integers

RESHUFFLES = 99_999
# The K of Min-K%++.
LOWEST_SHARE = 0.2


def item_order_test(trials: Sequence[Trial]) -> OrderTest:
    """If the model has not seen the items, any of a group's orders could as well have been the published one."""
    gains = np.zeros(RESHUFFLES)
    for number, trial in enumerate(trials):
        draws = hashed_integers(f"group:{number}", RESHUFFLES)
        differences = np.array([trial.published, *trial.others]) - trial.published
        gains += differences[draws % len(differences)]
    return _order_test(trials, (1 + np.count_nonzero(gains >= -1e-9)) / (RESHUFFLES + 1))


def option_order_test(trials: Sequence[Trial]) -> OrderTest:
    """The exact chance of at least so many wins, if each of a trial's orders is equally likely to win."""
    chances = np.ones(1)
    for trial in trials:
        chances = np.convolve(chances, [1 - _luck(trial), _luck(trial)])
    return _order_test(trials, chances[_wins(trials) :].sum())


def min_k_score(standardised: Sequence[float]) -> float:
    return round(fmean(sorted(standardised)[: max(1, int(len(standardised) * LOWEST_SHARE))]), 4)


def min_k_test(items: Mapping[str, float], reference_split: str, reference: Mapping[str, float]) -> MinKTest:
    """Mann and Whitney's test. The interval is every AUC that such a test would accept."""
    auc = float(np.sign(np.subtract.outer(list(items.values()), list(reference.values()))).mean() + 1) / 2
    candidates = np.linspace(0, 1, 1001)
    deviations = _auc_deviation(candidates, len(items), len(reference))
    accepted = candidates[np.abs(candidates - auc) <= NormalDist().inv_cdf(1 - ALPHA / 2) * deviations]
    by_luck = deviations[len(candidates) // 2]
    return MinKTest(
        items=dict(items),
        reference_split=reference_split,
        reference=dict(reference),
        auc=around(auc, float(accepted.min(initial=auc)), float(accepted.max(initial=auc))),
        p_value=_rounded(math.erfc((auc - 0.5) / by_luck / math.sqrt(2)) / 2),
    )


def recomputed(stored: Contamination) -> Contamination:
    """Compute every statistic again from the stored log-probabilities."""
    benchmarks = {
        name: BenchmarkEvidence(
            item_order=tests.item_order and item_order_test(tests.item_order.trials),
            option_order=tests.option_order and option_order_test(tests.option_order.trials),
            min_k=tests.min_k and min_k_test(tests.min_k.items, tests.min_k.reference_split, tests.min_k.reference),
        )
        for name, tests in stored.benchmarks.items()
    }
    return stored.model_copy(update={"benchmarks": benchmarks})


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjustment: the chance of any false alarm among the tests stays within the level of a single test."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, place in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[place] = highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[place]))
    return adjusted


def _auc_deviation(auc: Floats, items: int, references: int) -> Floats:
    """Hanley and McNeil's standard error, with both sizes replaced by their mean. At 0.5 it is Mann and Whitney's."""
    shared = ((items + references) / 2 - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc))
    return np.sqrt(auc * (1 - auc) * (1 + shared) / (items * references))


def _order_test(trials: Sequence[Trial], p_value: float) -> OrderTest:
    return OrderTest(
        trials=tuple(trials),
        wins=_wins(trials),
        expected_wins=round(sum(map(_luck, trials)), 4),
        mean_gain=round(fmean(trial.published - fmean(trial.others) for trial in trials), 4),
        p_value=_rounded(p_value),
    )


def _wins(trials: Sequence[Trial]) -> int:
    return sum(trial.published > max(trial.others) for trial in trials)


def _luck(trial: Trial) -> float:
    return 1 / (len(trial.others) + 1)


def _rounded(p_value: float) -> float:
    return min(1.0, float(f"{p_value:.4g}"))
