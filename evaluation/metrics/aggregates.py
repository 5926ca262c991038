"""HELM's ways to sum up a table with a row for each model. None is a missing cell, or a column with no direction."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from statistics import fmean

from evaluation.errors import DataError
from evaluation.metrics.metric import metric

Rows = Sequence[Sequence[float | None]]


@metric("Mean win rate", reducer="whole")
def mean_win_rate(lower_is_better: Sequence[bool | None], rows: Rows) -> list[float | None]:
    """The share of the other models that a model beats, averaged over the columns of a table."""
    _check_shape(lower_is_better, rows)
    rates: list[list[float]] = [[] for _ in rows]
    for column, lower in enumerate(lower_is_better):
        cells = {index: cell for index, row in enumerate(rows) if (cell := row[column]) is not None}
        if lower is None or len(cells) < 2:
            continue
        ordered = sorted(cells.values())
        for index, cell in cells.items():
            # The cell beats the rivals below it, and half of those that tie with it.
            above = (bisect_left(ordered, cell) + bisect_right(ordered, cell) - 1) / 2 / (len(ordered) - 1)
            rates[index].append(1 - above if lower else above)
    return [_mean(row) for row in rates]


@metric("Mean score", reducer="whole")
def mean_score(lower_is_better: Sequence[bool | None], rows: Rows) -> list[float | None]:
    """The mean of the scores that a model has in a table."""
    _check_shape(lower_is_better, rows)
    if len(set(lower_is_better)) > 1:
        raise DataError("A mean score needs columns that all have the same direction.")
    return [_mean(row) for row in rows]


def _mean(cells: Sequence[float | None]) -> float | None:
    present = [cell for cell in cells if cell is not None]
    return fmean(present) if present else None


def _check_shape(lower_is_better: Sequence[bool | None], rows: Rows) -> None:
    if any(len(row) != len(lower_is_better) for row in rows):
        raise DataError(
            f"Every row needs {len(lower_is_better)} cells, one for each column. Use None for a missing one."
        )
