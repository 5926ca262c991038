"""A board's columns, each with the sentence that explains it."""

from dataclasses import dataclass

from evaluation.scoring.dimensions import describe
from evaluation.suites import Suite


@dataclass(frozen=True)
class Column:
    key: str
    title: str
    explanation: str
    is_score: bool = True
    # The direction that a first click sorts in.
    descends: bool = True


def dimension_columns(suite: Suite) -> list[Column]:
    return [Column(name, name.capitalize(), describe(name, one)) for name, one in suite.dimensions.items()]


def board_columns(suite: Suite) -> list[Column]:
    weights = ", ".join(f"{name} {dimension.weight:.0%}" for name, dimension in suite.dimensions.items())
    return [
        Column(
            "model",
            "Model",
            "One revision of a model, with one set of settings.",
            is_score=False,
            descends=False,
        ),
        Column(
            "overall",
            "Overall",
            f"The weighted mean of the dimensions: {weights}. In each, 0 is guessing and 1 is perfect. "
            "The bar is its 95% interval.",
        ),
        *dimension_columns(suite),
        Column(
            "speed",
            "Speed",
            "Tokens written a second, for the runs that were measured on the board's commonest hardware.",
            is_score=False,
        ),
        Column("parameters", "Size", "The number of parameters.", is_score=False),
    ]
