"""The scores that a run must reach, for a team's CI."""

import argparse
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from evaluation.errors import unknown_name
from evaluation.formats.schema import Scores
from evaluation.suites import Suite

# An error exits with 1, and a mistake in the options with 2.
SCORE_TOO_LOW = 3


class Threshold(NamedTuple):
    dimension: str
    minimum: float


@dataclass(frozen=True)
class Outcome:
    dimension: str
    minimum: float
    # The value is None if the run did not measure the dimension, and that counts as a failure.
    value: float | None
    passed: bool

    def __str__(self) -> str:
        if self.value is None:
            return f"Failed: {self.dimension} was not measured, and must be at least {self.minimum:g}."
        verdict, relation = ("Passed", "at least") if self.passed else ("Failed", "under")
        value = f"{self.value:.3f}"
        # Rounding must not contradict the verdict.
        written = value if (float(value) >= self.minimum) == self.passed else self.value
        return f"{verdict}: {self.dimension} is {written}, which is {relation} {self.minimum:g}."


def threshold(text: str) -> Threshold:
    dimension, _, minimum = text.partition("=")
    with suppress(ValueError):
        if 0 <= float(minimum) <= 1:
            return Threshold(dimension.strip().lower(), float(minimum))
    raise argparse.ArgumentTypeError(f"{text!r} is not a dimension and a score from 0 to 1, such as accuracy=0.6")


def require_known(thresholds: Iterable[Threshold], suite: Suite) -> None:
    known = ["overall", *suite.dimensions]
    for dimension, _ in thresholds:
        if dimension not in known:
            raise unknown_name(f"dimension of {suite.name}", dimension, known)


def headline_values(scores: Scores) -> dict[str, float]:
    estimates = {**scores.dimensions, "overall": scores.overall}
    return {name: estimate.value for name, estimate in estimates.items() if estimate}


def outcomes(thresholds: Iterable[Threshold], scores: Scores) -> list[Outcome]:
    values = headline_values(scores)
    return [Outcome(name, minimum, values.get(name), values.get(name, -1) >= minimum) for name, minimum in thresholds]
