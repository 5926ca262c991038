"""From the probe's stored numbers to its statistics. Every p-value is one-sided."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist, fmean

import numpy as np

from evaluation.formats.contamination import BenchmarkEvidence, Contamination, MinKTest, OrderTest, Trial
from evaluation.statistics.intervals import ALPHA, around
from evaluation.statistics.resampling import Floats

RESHUFFLES = 99_999
# The K of Min-K%++.
LOWEST_SHARE = 0.2


def item_order_test(trials: Sequence[Trial]) -> OrderTest:
    """If the model has not seen the items, any of a group's orders could as well have been the published one."""
    gains = np.zeros(RESHUFFLES)
    for number, trial in enumerate(trials):
        # From a hash, so that no random generator's version can change a result.
        draws = np.frombuffer(hashlib.shake_128(f"group:{number}".encode()).digest(4 * RESHUFFLES), dtype="<u4")
        differences = np.array([trial.published, *trial.others]) - trial.published
        gains += differences[draws % len(differences)]
    return _order_test(trials, (1 + np.count_nonzero(gains >= -1e-9)) / (RESHUFFLES + 1))


def option_order_test(trials: Sequence[Trial]) -> OrderTest:
    """The exact chance of so many wins, where the published order wins by luck one time in as many as there are."""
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


def recomputed(found: Contamination) -> Contamination:
    """Every statistic again, from the stored log-probabilities."""
    benchmarks = {
        name: BenchmarkEvidence(
            item_order=one.item_order and item_order_test(one.item_order.trials),
            option_order=one.option_order and option_order_test(one.option_order.trials),
            min_k=one.min_k and min_k_test(one.min_k.items, one.min_k.reference_split, one.min_k.reference),
        )
        for name, one in found.benchmarks.items()
    }
    return found.model_copy(update={"benchmarks": benchmarks})


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false alarm among them all is within the level that they are held to."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, place in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[place] = highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[place]))
    return adjusted


def _auc_deviation(auc: Floats, one: int, other: int) -> Floats:
    """Hanley and McNeil's, with both sizes replaced by their mean. At 0.5 it is Mann and Whitney's."""
    shared = ((one + other) / 2 - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc))
    return np.sqrt(auc * (1 - auc) * (1 + shared) / (one * other))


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
