"""Curves of accuracy against confidence, over predictions that have a confidence."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from pydantic import BaseModel

from evaluation.analysis.findings.outcomes import pooled_mean
from evaluation.formats.schema import Prediction
from evaluation.statistics.intervals import Estimate

_POINTS = 10
# A bin with fewer answers than this shows mostly noise.
_BIN_SIZE = 40


class Point(BaseModel):
    # A mean confidence, or a share of the answers.
    x: float
    accuracy: Estimate
    count: int


def reliability_curve(stated: Sequence[Prediction]) -> list[Point]:
    """Bins of about equal size, in which equal confidences stay together."""
    edges = _thresholds(stated, min(_POINTS, max(1, len(stated) // _BIN_SIZE)))
    bins = defaultdict(list)
    for one in stated:
        bins[np.searchsorted(edges, one.scores["confidence"], side="right")].append(one)
    return [_point(fmean(one.scores["confidence"] for one in some), some) for _, some in sorted(bins.items())]


def coverage_curve(stated: Sequence[Prediction]) -> list[Point]:
    """The accuracy on the surest tenth of the answers, on the surest fifth, and so on."""
    kept = ([one for one in stated if one.scores["confidence"] >= edge] for edge in _thresholds(stated, _POINTS)[::-1])
    return [_point(len(some) / len(stated), some) for some in kept]


def _thresholds(stated: Sequence[Prediction], count: int) -> list[float]:
    ordered = sorted(one.scores["confidence"] for one in stated)
    return sorted({ordered[len(ordered) * step // count] for step in range(count) if ordered})


def _point(x: float, members: Sequence[Prediction]) -> Point:
    accuracy = pooled_mean(members, [one.scores["accuracy"] for one in members])
    return Point(x=round(x, 9), accuracy=accuracy, count=len(members))
