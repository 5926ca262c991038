"""Metrics, under HELM's names."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from evaluation.errors import unknown_name
from evaluation.metrics import calibration, text


@dataclass(frozen=True)
class Metric:
    name: str
    function: Callable[..., float]
    higher_is_better: bool = True

    def __call__(self, *args: Any, **kwargs: Any) -> float:
        return self.function(*args, **kwargs)


_METRICS = {
    metric.name: metric
    for metric in (
        Metric("exact_match", text.exact_match),
        Metric("quasi_exact_match", text.quasi_exact_match),
        Metric("f1_score", text.f1_score),
        Metric("brier_skill", calibration.brier_skill),
        Metric("ece_1_bin", calibration.ece_1_bin, higher_is_better=False),
        Metric("ece_10_bin", calibration.ece_10_bin, higher_is_better=False),
    )
}


def get(name: str) -> Metric:
    if name not in _METRICS:
        raise unknown_name("metric", name, _METRICS)
    return _METRICS[name]


def names() -> list[str]:
    return sorted(_METRICS)
