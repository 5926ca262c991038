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
    # A mean confidence on the reliability curve, and a share of the answers on the coverage curve.
    x: float
    accuracy: Estimate
    count: int


def reliability_curve(predictions: Sequence[Prediction]) -> list[Point]:
    """Bins of about equal size, in which equal confidences stay together."""
    edges = _thresholds(predictions, min(_POINTS, max(1, len(predictions) // _BIN_SIZE)))
    bins = defaultdict(list)
    for prediction in predictions:
        bins[np.searchsorted(edges, prediction.scores["confidence"], side="right")].append(prediction)
    return [_point(fmean(member.scores["confidence"] for member in group), group) for _, group in sorted(bins.items())]


def coverage_curve(predictions: Sequence[Prediction]) -> list[Point]:
    """The accuracy on the surest tenth of the answers, on the surest fifth, and so on."""
    edges = reversed(_thresholds(predictions, _POINTS))
    kept = ([prediction for prediction in predictions if prediction.scores["confidence"] >= edge] for edge in edges)
    return [_point(len(surest) / len(predictions), surest) for surest in kept]


def _thresholds(predictions: Sequence[Prediction], count: int) -> list[float]:
    ordered = sorted(prediction.scores["confidence"] for prediction in predictions)
    return sorted({ordered[len(ordered) * step // count] for step in range(count) if ordered})


def _point(x: float, members: Sequence[Prediction]) -> Point:
    accuracy = pooled_mean(members, [member.scores["accuracy"] for member in members])
    return Point(x=round(x, 9), accuracy=accuracy, count=len(members))
