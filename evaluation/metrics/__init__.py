"""The metrics, by name. Those that HELM has too keep its names."""

from collections.abc import Iterable
from dataclasses import replace

from evaluation.errors import SuiteError
from evaluation.metrics import aggregates, bbq, bias, calibration, overlap, platt, summaries, text
from evaluation.metrics.figures import FIGURES
from evaluation.metrics.metric import Metric
from evaluation.registry import Registry

__all__ = ["Metric", "get", "names"]

_MODULES = (aggregates, bbq, bias, calibration, overlap, platt, summaries, text)
_FUNCTIONS = [member for module in _MODULES for member in vars(module).values() if isinstance(member, Metric)]
_REGISTRY = Registry.of("metric", Metric, [*FIGURES, *_FUNCTIONS])
get, names = _REGISTRY.get, _REGISTRY.names
_PLACES = {metric.name: place for place, metric in enumerate(FIGURES)}


def described(name: str) -> Metric:
    """The metric with a title. A scorer may also report a figure of its own, which no registry knows."""
    try:
        metric = get(name)
    except SuiteError:
        return Metric(
            name, title=name.replace("_", " ").capitalize(), description="A figure that the scenario reports."
        )
    return metric if metric.title else replace(metric, title=name)


def in_order(reported: Iterable[str]) -> list[str]:
    """The listed figures, with any others by name before the last, which is the length of the prompts."""
    return sorted(set(reported), key=lambda name: (_PLACES.get(name, len(_PLACES) - 1.5), name))
