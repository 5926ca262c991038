"""Metrics, under HELM's names."""

from evaluation.errors import unknown_name
from evaluation.metrics.catalog import BUILT_IN
from evaluation.metrics.metric import Metric

__all__ = ["Metric", "get", "names"]

_METRICS = {metric.name: metric for metric in BUILT_IN}


def get(name: str) -> Metric:
    if name not in _METRICS:
        raise unknown_name("metric", name, _METRICS)
    return _METRICS[name]


def names() -> list[str]:
    return sorted(_METRICS)
