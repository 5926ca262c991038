"""Find the table among a sheet's rows."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, takewhile

from evaluation.data.questions.columns import (
    HOW_TO_NAME,
    ColumnError,
    Layout,
    Named,
    has_conversation,
    layout_of,
    roles_in,
)
from evaluation.data.questions.limits import HEADER_ROWS, MAX_COLUMNS, MAX_ROWS
from evaluation.data.questions.text import Note, quoted
from evaluation.errors import DataError
from evaluation.prompts import LETTERS

Row = Sequence[str]


@dataclass(frozen=True)
class Record:
    # Where the record is in its file, such as "row 7".
    place: str
    layout: Layout
    values: Sequence[object]
    # Whether its format has only text, so that nothing tells a number from a word or a list from its spelling.
    is_flat: bool = False

    def __getitem__(self, column: int | None) -> object:
        return self.values[column] if column is not None and column < len(self.values) else None

    def holding(self, role: str) -> object:
        return self[self.layout.roles.get(role)]


@dataclass(frozen=True)
class Header:
    # The number of the last row before the questions.
    number: int
    names: Row
    named: Named
    # Whether the file has no row of names, so that its columns are counted instead.
    is_counted: bool = False

    @property
    def doubt(self) -> tuple[bool, bool, int]:
        """Of several ways to read one file, the one for which this is least is taken."""
        is_partial = len(roles_in(self.names, self.named)) < 2
        return self.is_counted, is_partial, -len(self.names) if self.is_counted else self.number


@dataclass(frozen=True)
class Sought:
    """How to know the table that a file is read for."""

    # What its rows are, such as "questions".
    noun: str
    header_among: Callable[[Sequence[Row]], Header | None]
    no_header: Callable[[Iterable[Sequence[Row]]], DataError]

    @classmethod
    def questions(cls, named: Named) -> "Sought":
        return cls("questions", lambda top: header_among(top, named), lambda tops: no_header(tops, named))


@dataclass(frozen=True)
class Grid:
    """All the rows of a file or a sheet, and the header that was found among them."""

    rows: Iterable[Row]
    header: Header
    hidden: Container[int] = ()


@contextmanager
def errors_at(place: str) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        error.args = (f"In {place}, {error}",)
        raise


def top_rows(rows: Iterable[Row]) -> list[Row]:
    return [row[: MAX_COLUMNS + 1] for row in islice(rows, HEADER_ROWS)]


def header_among(top: Sequence[Row], named: Named) -> Header | None:
    """The row that names the columns. Of two such rows together, the one with more names is taken."""
    counted = [str(number) for number in range(1, max(map(_width, top), default=0) + 1)]
    # A title, or a line such as "Exported,2024", is narrower than a table that has no names.
    titles = len(list(takewhile(lambda row: _width(row) < (3 if len(counted) > 3 else 2), top)))
    if named.by_number:
        return None if named.missing_from(counted) else Header(titles, counted, named, is_counted=True)
    has_names = any(len(roles_in(row, named)) == 2 for row in top[:titles])
    if not (named.fields or has_names) and _is_an_exam(list(filter(_width, top[titles:])), len(counted)):
        fields = ["question", *LETTERS[: len(counted) - 2], "answer"]
        return Header(titles, counted, Named(zip(fields, counted, strict=True)), is_counted=True)
    rows = dict(enumerate(top, 1))
    headers = [number for number, row in rows.items() if len(roles_in(row, named)) == 2]
    headers = headers or [number for number, row in rows.items() if has_conversation(row, named)]
    if len(headers) > 1 and headers[1] == headers[0] + 1:
        headers = [max(headers[:2], key=lambda number: sum(map(bool, rows[number])))]
    return Header(headers[0], rows[headers[0]], named) if headers else None


def _width(row: Row) -> int:
    return max((number for number, cell in enumerate(row, 1) if cell.strip()), default=0)


def _is_an_exam(rows: Sequence[Row], width: int) -> bool:
    """Whether every row is as in MMLU's files: a question, its options, and the letter of the right one."""
    letters = list(LETTERS[: width - 2])
    ends_in_letters = all(_width(row) == width and row[width - 1].strip().upper() in letters for row in rows)
    if not (4 <= width <= len(LETTERS) and ends_in_letters):
        return False
    # An id or a topic in the first column would shift every option.
    first, second = ([row[column].strip() for row in rows] for column in (0, 1))
    worded = {cell for cell in first if re.search(r"\s|[?\uff1f=]|[^\x00-\x7f]", cell)}
    asking = [sum(cell.endswith(("?", "\uff1f", ":")) for cell in column) for column in (first, second)]
    return len(worded) > len(rows) / 2 and asking[0] >= asking[1]


def no_header(tops: Iterable[Sequence[Row]], named: Named) -> DataError:
    """The error quotes the likeliest header row, so that the user sees what was taken for column names."""
    rows = [(number, row[: _width(row)]) for top in tops for number, row in enumerate(top, 1)]

    def likelihood(row: tuple[int, Row]) -> tuple[int, int, int]:
        number, cells = row
        # A lone "A" is more often an answer than a name.
        roles = roles_in([cell for cell in cells if len(cell) > 1], named)
        return len(roles), min(sum(map(bool, cells)), 3), -number

    number, names = max(rows, key=likelihood, default=(0, []))
    if not names:
        return DataError("It is empty.")
    missing = " or the ".join(sorted({"question", "answer"} - roles_in(names, named), reverse=True))
    has = f"row {number} has {', '.join(map(quoted, list(filter(str.strip, names))[:8]))}"
    if absent := named.missing_from([str(at + 1) for at in range(len(names))] if named.by_number else names):
        return ColumnError(f"There is no column {quoted(absent[0])}: {has}.", names)
    return ColumnError(f"No column is named as the {missing}: {has}. {HOW_TO_NAME}", names)


def records_of(grid: Grid, note: Note) -> Iterator[Record]:
    header = grid.header
    names, named = header.names, header.named
    with errors_at(f"row {header.number or 1}"):
        if any(names[MAX_COLUMNS:]):
            raise DataError(f"there are more columns than the limit of {MAX_COLUMNS}.")
        layout = layout_of(names[:MAX_COLUMNS], named)
    if header.is_counted:
        read_as = ", ".join(f"{names[column]} is {role}" for column, role in sorted(layout.used.items()))
        note(f"It was read as having no row of names. Of its columns, {read_as}.")
        if header.number:
            note(f"The questions start in row {header.number + 1}. The rows above it were skipped.")
    return (Record(place, layout, row, is_flat=True) for place, row in body_of(grid, note))


def body_of(grid: Grid, note: Note, most: int = MAX_ROWS) -> Iterator[tuple[str, Row]]:
    """Each row under the header that has something to read, after its place."""
    header, names = grid.header, grid.header.names
    if header.number > 1 and not header.is_counted:
        note(f"The column names are in row {header.number}. The rows above it were skipped.")
    left_out = []
    for number, row in islice(enumerate(grid.rows, 1), header.number, None):
        if number > most:
            raise DataError(f"It has more rows than the limit of {most:,}, counting the empty ones.")
        # Exports that were joined repeat their header.
        if not "".join(row).strip() or (row == names and not header.is_counted):
            continue
        if number in grid.hidden:
            left_out.append(number)
            continue
        if "".join(row[len(names) :]).strip():
            raise DataError(
                f"In row {number}, there are more cells than column names. Put quotes round a text with a separator."
            )
        yield f"row {number}", row
    if left_out:
        others = f", and so were {len(left_out) - 1:,} more" if len(left_out) > 1 else ""
        note(f"Row {left_out[0]} is hidden, so it was left out{others}.")
