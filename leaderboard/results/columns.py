"""A board's columns, each with the sentence that explains it."""

from dataclasses import dataclass

from evaluation.scoring.measures import MEASURES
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
    columns = []
    for name, dimension in suite.dimensions.items():
        measure = MEASURES[dimension.metric]
        sentences = [measure.description]
        if measure.has_chance_level:
            sentences.append("It is rescaled so that guessing scores 0.")
        if measure.drop:
            sentences.append("The drop is the accuracy lost to those copies.")
        columns.append(Column(name, name.capitalize(), " ".join(sentences)))
    return columns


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
            f"The weighted mean of the dimensions: {weights}. The bar is its 95% interval.",
        ),
        *dimension_columns(suite),
        Column("parameters", "Size", "The number of parameters.", is_score=False),
    ]
