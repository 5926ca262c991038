"""A spreadsheet's cell as its author saw it: one who types $3.00 or 50% gets a number and a format."""

import re
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Any

from evaluation.data.questions.text import Broken

# Colours and conditions, padding, and the currency, quoted and escaped texts whose group is shown.
_DECORATION = re.compile(r'\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|"([^"]*)"|\\(.)')
_FORMAT = re.compile(r"([^#0?]*)([#,]*0*)(?:\.(0*)(#*))?([^#0?]*)")
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")


def shown(cell: Any) -> str:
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
    return _ESCAPED_CONTROL.sub(lambda found: chr(int(found[1], 16)), text) if "_x00" in text else text


def _number(value: Decimal, number_format: str) -> str:
    """In digits alone where the format is a rarer one, such as a fraction."""
    plain = _DECORATION.sub(lambda found: "".join(found.groups("")), number_format[:255].split(";")[0])
    if not value.is_finite() or not (found := _FORMAT.fullmatch(plain)) or not found[2]:
        return f"{value:f}"
    before, whole, fixed, optional, after = found.groups("")
    with localcontext(rounding=ROUND_HALF_UP):
        digits = format(abs(value) * (100 if "%" in plain else 1), f"{',' * (',' in whole)}.{len(fixed + optional)}f")
    units, _, decimals = digits.partition(".")
    decimals = decimals.rstrip("0").ljust(len(fixed), "0")
    return f"{'-' * (value < 0)}{before}{units.zfill(whole.count('0'))}{'.' * bool(decimals)}{decimals}{after}"
