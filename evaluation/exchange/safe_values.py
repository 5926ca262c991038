"""Names, numbers and dates out of another tool's JSON, made safe to store."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from evaluation.data.limits import UnreadableFileError
from evaluation.errors import first_line
from evaluation.hashing import digest

# A record must have a date. The day of the import would make each import of one file another run.
UNKNOWN_TIME = datetime.fromtimestamp(0, UTC)
# Past it, sums and rounding overflow.
_LARGEST = 1e100
T = TypeVar("T")


class Loose(BaseModel):
    """The part of another tool's file that is read. Its other fields are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True, protected_namespaces=())


def shaped(shape: TypeAdapter[T], value: Any, name: str) -> T:
    try:
        return shape.validate_python(value)
    except ValidationError as error:
        cause = re.sub(r" or instance of \w+", "", first_line(error))
        raise UnreadableFileError(f"{name} cannot be imported ({cause[:300]}).") from error


def label(text: str, most: int) -> str:
    """One printable line. A name that had to be changed ends in a hash, so that it stays distinct."""
    if text and len(text) <= most and text.isprintable():
        return text
    kept = "".join(character if character.isprintable() else " " for character in text[: most - 9])
    return f"{kept}~{digest(text)[:8]}" if text else "unnamed"


def number(value: Any) -> float | None:
    """None for what is no finite number, such as NaN or "N/A"."""
    try:
        found = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return found if abs(found) < _LARGEST else None


def numbers(values: Mapping[str, Any]) -> dict[str, float]:
    return {name: found for name, value in values.items() if (found := number(value)) is not None}


def whole(value: Any) -> int | None:
    found = number(value)
    return int(found) if found is not None and 0 <= found < 2**53 else None


def moment(value: Any) -> datetime | None:
    """From seconds since 1970, or ISO 8601."""
    try:
        seconds = number(value)
        found = datetime.fromisoformat(value) if seconds is None else datetime.fromtimestamp(seconds, UTC)
        found = found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        return None
    return found if 1970 < found.year < 9000 else None


def facts(stated: Mapping[str, Any]) -> dict[str, str]:
    """Those that have a plain value."""
    plain = {name: value for name, value in stated.items() if isinstance(value, str | int | float) and value != ""}
    return {label(name, 50): label(str(value), 300) for name, value in plain.items()}
