"""How well a model's confidence matches its accuracy."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np


def brier_skill(probabilities: Sequence[float], gold: int) -> float:
    """1 for certainty in the right option, 0 for an even guess, and negative for worse than that."""
    brier = sum((probability - (index == gold)) ** 2 for index, probability in enumerate(probabilities))
    return 1 - brier / (1 - 1 / len(probabilities))


def ece_1_bin(confidences: Sequence[float], correct: Sequence[float]) -> float:
    """The distance between mean confidence and accuracy."""
    return _expected_calibration_error(confidences, correct, bins=1)


def ece_10_bin(confidences: Sequence[float], correct: Sequence[float]) -> float:
    """Expected calibration error over ten bins of equal mass. Noisy below about 300 points."""
    return _expected_calibration_error(confidences, correct, bins=10)


def _expected_calibration_error(confidences: Sequence[float], correct: Sequence[float], bins: int) -> float:
    if len(confidences) != len(correct) or len(confidences) == 0:
        raise ValueError("Calibration needs one outcome for each confidence, and at least one of them.")
    stated = np.asarray(confidences, dtype=float)
    runs = np.array_split(np.sort(stated), min(bins, len(stated)))
    # Edges, not the runs themselves, so that equal confidences always share a bin.
    edges = np.unique([(lower[-1] + upper[0]) / 2 for lower, upper in pairwise(runs)] + [1.0])
    gaps = np.bincount(np.searchsorted(edges, stated), weights=stated - np.asarray(correct, dtype=float))
    return float(np.abs(gaps).sum() / len(stated))
