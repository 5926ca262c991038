"""A table as data. The same one is written as HTML, as CSV, as JSON and as a chart, so they cannot disagree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from evaluation.statistics.intervals import Estimate

Value = Estimate | float | str | date | None


@dataclass(frozen=True)
class Column:
    key: str
    title: str
    explanation: str = ""
    # A score's values are estimates.
    kind: Literal["text", "number", "score"] = "text"
    # The names under which its cells' `extras` are exported.
    extras: tuple[str, ...] = ()
    css: str = ""
    url: str = ""
    order: Literal["", "ascending", "descending"] = ""
    colour: str = ""


@dataclass(frozen=True, slots=True)
class Cell:
    value: Value = None
    # How the value is written, where that is not the plain way.
    text: str | None = None
    note: str = ""
    url: str = ""
    extras: tuple[float | str | None, ...] = ()
    # From 0 to 1.
    shade: float | None = None
    # bar draws the interval, output keeps a model's spacing, and harmful folds that behind a warning.
    # A long output is folded to its start, and a long question to its end.
    style: Literal["", "bar", "good", "bad", "output", "question", "harmful"] = ""
    # The text and address of each of several links, instead of one.
    links: Sequence[tuple[str, str]] = ()
    # A checkbox with this value, for the page's `picks` form.
    pick: str = ""
    # Why a moderator flagged what the cell names.
    flag: str = ""
    # The text that this one was made from. Where they differ is marked.
    was: str | None = None


@dataclass(frozen=True)
class Line:
    cells: Sequence[Cell]
    css: str = ""
    anchor: str = ""
    # Lines are grouped under their sections' headings.
    section: str = ""
    colour: str = ""


@dataclass(frozen=True)
class Table:
    # Names it in the address of an export, so it is unique on its page.
    key: str
    title: str
    columns: Sequence[Column]
    lines: Sequence[Line]
    css: str = ""
    # Why it has no lines, and what to do.
    empty: str = "There is nothing to show yet."

    def index(self, key: str) -> int:
        return [column.key for column in self.columns].index(key)

    def detached(self, prefix: str) -> "Table":
        """For a page away from the site: without links or checkboxes, and with `prefix` before its key."""
        columns = [replace(column, url="") for column in self.columns]
        lines = [
            replace(line, anchor="", cells=[replace(cell, url="", links=(), pick="") for cell in line.cells])
            for line in self.lines
        ]
        return replace(self, key=f"{prefix}-{self.key}", columns=columns, lines=lines)

    @property
    def has_glossary(self) -> bool:
        return any(column.explanation for column in self.columns)

    @property
    def heading_index(self) -> int:
        """The column that names each line."""
        return next(index for index, column in enumerate(self.columns) if column.kind == "text")
