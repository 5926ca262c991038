"""Read questions from an XLSX workbook, with each cell as its author saw it."""

import io
import re
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Decimal, localcontext
from functools import partial
from typing import Any

from evaluation.data.archives import Archive, ArchiveLimits
from evaluation.data.limits import failing_as
from evaluation.data.questions.limits import MAX_COLUMNS, MAX_SHEETS, MAX_UNPACKED_BYTES, MAX_WORKBOOK_PARTS
from evaluation.data.questions.tables import Record, Row, header_among, no_header, records_of, top_rows
from evaluation.data.questions.text import Broken, Note, quoted
from evaluation.errors import DataError, EvaluationError

_OLD_OR_LOCKED = b"\xd0\xcf\x11\xe0"
# On a damaged workbook, openpyxl raises nearly every kind of error.
_damage_named = partial(failing_as, DataError, "It is not a workbook that can be read", Exception)

# This matches a format's colours, conditions, padding and literal texts. Only its groups are displayed.
_DECORATION = re.compile(r'\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|"([^"]*)"|\\(.)')
_FORMAT = re.compile(r"([^#0?]*)([#,]*0*)(?:\.(0*)(#*))?([^#0?]*)")
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")


def records(data: bytes, note: Note) -> Iterator[Record]:
    """Read the visible sheet that has questions. There must be exactly one."""
    # openpyxl is slow to import, so only a command that reads a workbook pays for it.
    import openpyxl

    if data.startswith(_OLD_OR_LOCKED):
        raise DataError("It has a password, or is in the old XLS format. Save it as XLSX, with no password.")
    try:
        Archive(io.BytesIO(data), ArchiveLimits(MAX_WORKBOOK_PARTS, MAX_UNPACKED_BYTES), "It").close()
    except EvaluationError as error:
        raise DataError(str(error)) from error
    with _damage_named(), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if len(sheets) > MAX_SHEETS:
        raise DataError(f"It has more sheets than the limit of {MAX_SHEETS}.")
    tops = [top_rows(_rows(sheet)) for sheet in sheets]
    tables = [(sheet, header) for sheet, top in zip(sheets, tops, strict=True) if (header := header_among(top))]
    if not tables:
        raise no_header(tops)
    if len(tables) > 1:
        titles = " and ".join(quoted(sheet.title) for sheet, _ in tables[:2])
        raise DataError(f"The sheets {titles} both have questions. Join them, or hide all but one.")
    [(sheet, header)] = tables
    if len(sheets) > 1:
        note(f"Only the sheet {quoted(sheet.title)} has questions.")
    return records_of(_rows(sheet, note), header, note)


def _rows(sheet: Any, note: Note | None = None) -> Iterator[Row]:
    # The size that a sheet declares is often wrong.
    sheet.reset_dimensions()
    with _damage_named():
        for number, cells in enumerate(sheet.iter_rows(max_col=MAX_COLUMNS + 1), 1):
            row = ["" if cell.value is None else _shown(cell) for cell in cells]
            if note and any(cell.value is not None and cell.data_type == "d" for cell in cells):
                note(f"Row {number} is the first with a date or time. Check that the spreadsheet did not make it one.")
                note = None
            yield row


def _shown(cell: Any) -> str:
    """The cell as it is displayed. Typing $3.00 or 50% stores a number and a format, and not that text."""
    value = cell.value
    if cell.data_type == "e":
        return Broken(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(Decimal(f"{value:.15g}"), cell.number_format or "")
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    text = str(value)
    return _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), text) if "_x00" in text else text


def _number(value: Decimal, number_format: str) -> str:
    """Apply a cell's number format. A rare format, such as a fraction, gives plain digits."""
    plain = _DECORATION.sub(lambda match: "".join(match.groups("")), number_format[:255].split(";")[0])
    if not value.is_finite() or not (match := _FORMAT.fullmatch(plain)) or not match[2]:
        return f"{value:f}"
    before, whole, fixed, optional, after = match.groups("")
    with localcontext(rounding=ROUND_HALF_UP):
        digits = format(abs(value) * (100 if "%" in plain else 1), f"{',' * (',' in whole)}.{len(fixed + optional)}f")
    units, _, decimals = digits.partition(".")
    decimals = decimals.rstrip("0").ljust(len(fixed), "0")
    return f"{'-' * (value < 0)}{before}{units.zfill(whole.count('0'))}{'.' * bool(decimals)}{decimals}{after}"
