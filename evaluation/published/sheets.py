"""A published table as data: figures that somebody else measured, with no predictions behind them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    title: str
    explanation: str
    # Measures of one unit can share an axis.
    unit: str
    lower_is_better: bool = False
    # The end of a scale that starts at 0, if it has an end.
    top: float | None = 1
    decimals: int = 3

    @property
    def key(self) -> str:
        return key_of(self.title)


@dataclass(frozen=True)
class Figure:
    value: float
    # What the source prints after a ±.
    spread: float | None = None
    # Why it may be wrong.
    doubt: str = ""


@dataclass(frozen=True)
class Entry:
    name: str
    # By the key of their measure. What the source lacks is absent.
    figures: Mapping[str, Figure]
    identifier: str = ""
    is_average: bool = False


@dataclass(frozen=True)
class Sheet:
    title: str
    note: str
    measures: Sequence[Measure]
    entries: Sequence[Entry]
    # What each entry is.
    heading: str = "Model"
    # The one model that the sheet is about, where its entries are not models.
    model: str = ""
    # Whether the first measure sums up the others.
    has_headline: bool = False
    # The key of the measure to plot the first against, if any.
    against: str = ""
    # The unit of the measures to draw side by side, if any.
    profile: str = ""

    @property
    def key(self) -> str:
        return key_of(self.title)

    def best_first(self, measure: Measure) -> list[tuple[int, Entry]]:
        """The entries that have the figure, each with its place. Equal figures share one."""
        sign = 1 if measure.lower_is_better else -1
        known = [one for one in self.entries if measure.key in one.figures and not one.is_average]
        known.sort(key=lambda one: (sign * one.figures[measure.key].value, one.name.casefold()))
        values = [one.figures[measure.key].value for one in known]
        return [(values.index(value) + 1, one) for value, one in zip(values, known, strict=True)]


def key_of(title: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", title.lower()))
