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
    # The upper end of the scale, which starts at 0. It is None if the scale has no end.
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
    # Why the figure may be wrong.
    doubt: str = ""


@dataclass(frozen=True)
class Entry:
    name: str
    # The figures by their measure's key. A figure that the source lacks is absent.
    figures: Mapping[str, Figure]
    identifier: str = ""
    is_average: bool = False


@dataclass(frozen=True)
class Sheet:
    title: str
    note: str
    measures: Sequence[Measure]
    entries: Sequence[Entry]
    # What the entries are, as the heading of their column.
    heading: str = "Model"
    # The one model that the sheet is about, where its entries are not models.
    model: str = ""
    # Whether the first measure sums up the others.
    has_headline: bool = False
    # The key of the measure to plot the first measure against, if any.
    against: str = ""
    # The unit of the measures to draw side by side, if any.
    profile: str = ""

    @property
    def key(self) -> str:
        return key_of(self.title)

    def best_first(self, measure: Measure) -> list[tuple[int, Entry]]:
        """The entries that have a figure for the measure, each with its place. Equal figures share a place."""
        sign = 1 if measure.lower_is_better else -1
        known = [entry for entry in self.entries if measure.key in entry.figures and not entry.is_average]
        known.sort(key=lambda entry: (sign * entry.figures[measure.key].value, entry.name.casefold()))
        values = [entry.figures[measure.key].value for entry in known]
        return [(values.index(value) + 1, entry) for value, entry in zip(values, known, strict=True)]


def key_of(title: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", title.lower()))
