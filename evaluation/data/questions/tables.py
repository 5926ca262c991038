"""Find the table among a sheet's rows."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

from evaluation.data.questions.columns import HOW_TO_NAME, Layout, layout_of, roles_in
from evaluation.data.questions.limits import HEADER_ROWS, MAX_COLUMNS, MAX_ROWS
from evaluation.data.questions.text import Note, quoted
from evaluation.errors import DataError

Row = Sequence[str]


@dataclass(frozen=True)
class Record:
    # Where the record is in its file, such as "row 7".
    place: str
    layout: Layout
    values: Sequence[object]

    def __getitem__(self, column: int | None) -> object:
        return self.values[column] if column is not None and column < len(self.values) else None


@contextmanager
def errors_at(place: str) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise DataError(f"In {place}, {error}") from error


def top_rows(rows: Iterable[Row]) -> list[Row]:
    return [row[: MAX_COLUMNS + 1] for row in islice(rows, HEADER_ROWS)]


def header_among(top: Sequence[Row]) -> int | None:
    """The number of the row that names the columns. Of two such rows together, the one with more names is taken."""
    headers = [number for number, row in enumerate(top, 1) if len(roles_in(row)) == 2]
    if len(headers) > 1 and headers[1] == headers[0] + 1:
        return max(headers[:2], key=lambda number: sum(map(bool, top[number - 1])))
    return next(iter(headers), None)


def no_header(tops: Iterable[Sequence[Row]]) -> DataError:
    """The error quotes the likeliest header row, so that the user sees what was taken for column names."""
    rows = [(number, [cell for cell in row if cell.strip()]) for top in tops for number, row in enumerate(top, 1)]
    number, names = max(rows, key=lambda row: (len(roles_in(row[1])), min(len(row[1]), 3)), default=(0, []))
    if not names:
        return DataError("It is empty.")
    missing = " or the ".join(sorted({"question", "answer"} - roles_in(names), reverse=True))
    listed = ", ".join(map(quoted, names[:8]))
    return DataError(f"No column is named as the {missing}: row {number} has {listed}. {HOW_TO_NAME}")


def records_of(rows: Iterable[Row], header: int, note: Note) -> Iterator[Record]:
    numbered = enumerate(rows, 1)
    _, names = next(islice(numbered, header - 1, None))
    with errors_at(f"row {header}"):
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
