"""Names, numbers and dates out of another tool's JSON, made safe to store."""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from evaluation.data.limits import UnreadableFileError
from evaluation.errors import first_line
from evaluation.hashing import digest

# A record must have a date. Using the day of the import would make each import of the same file a new run.
UNKNOWN_TIME = datetime.fromtimestamp(0, UTC)
# Sums and rounding overflow with larger numbers.
_LARGEST = 1e100
T = TypeVar("T")
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class Loose(BaseModel):
    """The part of another tool's file that is read. Its other fields are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True, protected_namespaces=())


def validated(shape: type[T], value: Any, name: str) -> T:
    try:
        return _adapter(shape).validate_python(value)
    except ValidationError as error:
        cause = re.sub(r" or instance of \w+", "", first_line(error))
        raise UnreadableFileError(f"{name} cannot be imported ({cause[:300]}).") from error


def label(text: str, limit: int) -> str:
    """The text as one printable line. A name that had to be changed ends in a hash, so that it stays distinct."""
    if text and len(text) <= limit and text.isprintable():
        return text
    kept = "".join(character if character.isprintable() else " " for character in text[: limit - 9])
    return f"{kept}~{digest(text)[:8]}" if text else "unnamed"


def number(value: Any) -> float | None:
    """The value as a float, or None if it is not a finite number, such as NaN or "N/A"."""
    try:
        parsed = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return parsed if abs(parsed) < _LARGEST else None


def numbers(values: Mapping[str, Any]) -> dict[str, float]:
    return {name: parsed for name, value in values.items() if (parsed := number(value)) is not None}


def as_count(value: Any) -> int | None:
    parsed = number(value)
    return int(parsed) if parsed is not None and 0 <= parsed < 2**53 else None


def moment(value: Any) -> datetime | None:
    """Read a time that is given in seconds since 1970, or in ISO 8601."""
    try:
        seconds = number(value)
        time = datetime.fromisoformat(value) if seconds is None else datetime.fromtimestamp(seconds, UTC)
        time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        return None
    return time if 1970 < time.year < 9000 else None


def facts(values: Mapping[str, Any]) -> dict[str, str]:
    """The entries whose value is a number or a text that is not empty, as printable lines."""
    plain = {name: value for name, value in values.items() if isinstance(value, str | int | float) and value != ""}
    return {label(name, 50): label(str(value), 300) for name, value in plain.items()}
