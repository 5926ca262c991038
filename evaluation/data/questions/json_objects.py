"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from evaluation.data.questions.columns import HOW_TO_NAME, Layout, found_in, layout_of
from evaluation.data.questions.limits import MAX_COLUMNS, MAX_DEPTH, MAX_ROWS
from evaluation.data.questions.tables import Record, located
from evaluation.data.questions.text import Note, Number, decode, quoted
from evaluation.errors import DataError

_VALUE = re.compile(r"\S")
_TOO_DEEP = f"the nesting is deeper than the limit of {MAX_DEPTH} levels."


def records(data: bytes, note: Note) -> Iterator[Record]:
    """Objects one after another, a list of them, or an object that holds that list."""
    layouts: dict[tuple[str, ...], Layout] = {}
    for count, (place, found) in enumerate(_objects(decode(data, note)), 1):
        if count > MAX_ROWS:
            raise DataError(f"It has more objects than the limit of {MAX_ROWS:,}.")
        with located(place):
            if not isinstance(found, dict):
                raise DataError('there must be an object, such as {"question": "…", "answer": "…"}.')
            if (keys := tuple(found)) not in layouts:
                layouts[keys] = _layout(keys)
        yield Record(place, layouts[keys], list(found.values()))


def _layout(keys: tuple[str, ...]) -> Layout:
    if len(keys) > MAX_COLUMNS:
        raise DataError(f"there are more keys than the limit of {MAX_COLUMNS}.")
    if missing := sorted({"question", "answer"} - found_in(keys), reverse=True):
        listed = ", ".join(map(quoted, keys[:8])) or "none"
        raise DataError(f"no key is named as the {' or the '.join(missing)}: it has {listed}. {HOW_TO_NAME}")
    return layout_of(keys)


def _objects(text: str) -> Iterator[tuple[str, Any]]:
    for line, value in _values(text.replace("\r\n", "\n").replace("\r", "\n")):
        if isinstance(value, dict) and len(found_in(list(value)[:MAX_COLUMNS])) < 2:
            lists = [one for one in value.values() if isinstance(one, list) and one and _is_question(one[0])]
            if len(lists) > 1:
                raise DataError(f"In line {line}, the object holds {len(lists)} lists of questions. Keep one.")
            value = lists[0] if lists else value
        if isinstance(value, list):
            yield from ((f"item {number}", one) for number, one in enumerate(value, 1))
        else:
            yield f"line {line}", value


def _is_question(value: Any) -> bool:
    return isinstance(value, dict) and len(found_in(list(value)[:MAX_COLUMNS])) == 2


def _values(text: str) -> Iterator[tuple[int, Any]]:
    # Numbers stay as they were written: 3.50 is not 3.5.
    decoder = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=_missing, object_pairs_hook=_object)
    line, start, end = 1, 0, 0
    for _ in range(MAX_ROWS + 1):
        if not (found := _VALUE.search(text, end)):
            return
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            with located(f"the JSON that starts in line {line}"):
                value, end = _parse(decoder, text, start)
        except json.JSONDecodeError as error:
            raise DataError(
                f"In line {error.lineno}, column {error.colno}, it is not valid JSON: {error.msg.removesuffix(' at')}. "
                "JSON has no comments, single quotes, or comma after a last item."
            ) from error
        yield line, value
    raise DataError(f"It has more lines than the limit of {MAX_ROWS:,}.")


def _parse(decoder: json.JSONDecoder, text: str, start: int) -> tuple[Any, int]:
    try:
        value, end = decoder.raw_decode(text, start)
    except RecursionError:
        raise DataError(_TOO_DEEP) from None
    level = [value]
    for _ in range(MAX_DEPTH):
        inner = (one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list))
        level = [one for some in inner for one in some if isinstance(one, dict | list)]
    if level:
        raise DataError(_TOO_DEEP)
    return value, end


def _missing(constant: str) -> str | None:
    """pandas writes NaN for an empty cell."""
    return None if constant == "NaN" else constant


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise DataError(f"an object has the key {quoted(key)} twice.")
        found[key] = value
    return found
