"""Find the table among a sheet's rows."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

from evaluation.data.questions.columns import HOW_TO_NAME, Layout, found_in, layout_of
from evaluation.data.questions.limits import HEADER_ROWS, MAX_COLUMNS, MAX_ROWS
from evaluation.data.questions.text import Note, quoted
from evaluation.errors import DataError

Row = Sequence[str]


@dataclass(frozen=True)
class Record:
    # Such as "row 7".
    place: str
    layout: Layout
    values: Sequence[object]

    def __getitem__(self, at: int | None) -> object:
        return self.values[at] if at is not None and at < len(self.values) else None


@contextmanager
def located(place: str) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise DataError(f"In {place}, {error}") from error


def top_of(rows: Iterable[Row]) -> list[Row]:
    return [row[: MAX_COLUMNS + 1] for row in islice(rows, HEADER_ROWS)]


def header_among(top: Sequence[Row]) -> int | None:
    """The number of the row that names the columns. One of group names above it names fewer."""
    named = [number for number, row in enumerate(top, 1) if len(found_in(row)) == 2]
    if len(named) > 1 and named[1] == named[0] + 1:
        return max(named[:2], key=lambda number: sum(map(bool, top[number - 1])))
    return next(iter(named), None)


def no_header(tops: Iterable[Sequence[Row]]) -> DataError:
    """Quotes the likeliest row, so that a user sees what was taken for names."""
    rows = [(number, [one for one in row if one.strip()]) for top in tops for number, row in enumerate(top, 1)]
    number, names = max(rows, key=lambda one: (len(found_in(one[1])), min(len(one[1]), 3)), default=(0, []))
    if not names:
        return DataError("It is empty.")
    missing = " or the ".join(sorted({"question", "answer"} - found_in(names), reverse=True))
    listed = ", ".join(map(quoted, names[:8]))
    return DataError(f"No column is named as the {missing}: row {number} has {listed}. {HOW_TO_NAME}")


def records_of(rows: Iterable[Row], header: int, note: Note) -> Iterator[Record]:
    numbered = enumerate(rows, 1)
    _, names = next(islice(numbered, header - 1, None))
    with located(f"row {header}"):
        if any(names[MAX_COLUMNS:]):
            raise DataError(f"there are more columns than the limit of {MAX_COLUMNS}.")
        layout = layout_of(names[:MAX_COLUMNS])
    if header > 1:
        note(f"The column names are in row {header}. The rows above it were skipped.")
    for number, row in numbered:
        if number > MAX_ROWS:
            raise DataError(f"It has more rows than the limit of {MAX_ROWS:,}, counting the empty ones.")
        if "".join(row[len(names) :]).strip():
            raise DataError(
                f"In row {number}, there are more cells than column names. Put quotes round a text with a separator."
            )
        # Exports that were joined repeat their header.
        if "".join(row).strip() and row != names:
            yield Record(f"row {number}", layout, row)
