"""Metrics, under HELM's names."""

from evaluation.metrics.catalog import BUILT_IN
from evaluation.metrics.metric import Metric
from evaluation.registry import Registry

__all__ = ["Metric", "get", "names"]

_REGISTRY = Registry("metric", {metric.name: metric for metric in BUILT_IN}, lambda found: isinstance(found, Metric))
get, names = _REGISTRY.get, _REGISTRY.names
