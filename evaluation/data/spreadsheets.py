"""CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

# A formula starts with a sign or its full-width form, after any characters that a spreadsheet may trim.
_AT_THE_START = r"^(?= *[\t\r\n]|[\s\x00-\x1f\u200b-\u200f\ufeff]*[-=+@\uff0d\uff1d\uff0b\uff20])"
# Where semicolons or tabs separate cells, as in much of Europe, such a character inside a text starts a new cell.
_AFTER_A_SEPARATOR = r'(?<=[;\t])(?=[ "]*[-=+@])'
_FORMULA_STARTS = re.compile(f"{_AT_THE_START}|{_AFTER_A_SEPARATOR}")


def to_csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([inert(cell) for cell in row] for row in rows)
    return text.getvalue()


def inert(cell: object) -> object:
    """Text that a spreadsheet would take for a formula gets an apostrophe."""
    return _FORMULA_STARTS.sub("'", cell) if isinstance(cell, str) else cell
