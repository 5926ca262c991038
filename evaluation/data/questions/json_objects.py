"""Read questions from JSON and JSON Lines files."""

import json
import re
from collections.abc import Iterator
from typing import Any

from evaluation.data.questions.columns import HOW_TO_NAME, Layout, layout_of, roles_in
from evaluation.data.questions.limits import MAX_COLUMNS, MAX_DEPTH, MAX_ROWS
from evaluation.data.questions.tables import Record, errors_at
from evaluation.data.questions.text import Note, Number, decode, quoted
from evaluation.errors import DataError

_VALUE = re.compile(r"\S")
_TOO_DEEP = f"the nesting is deeper than the limit of {MAX_DEPTH} levels."


def records(data: bytes, note: Note) -> Iterator[Record]:
    """The file may hold objects one after another, a list of objects, or an object that contains such a list."""
    layouts: dict[tuple[str, ...], Layout] = {}
    for count, (place, fields) in enumerate(_objects(decode(data, note)), 1):
        if count > MAX_ROWS:
            raise DataError(f"It has more objects than the limit of {MAX_ROWS:,}.")
        with errors_at(place):
            if not isinstance(fields, dict):
                raise DataError('there must be an object, such as {"question": "…", "answer": "…"}.')
            if (keys := tuple(fields)) not in layouts:
                layouts[keys] = _layout(keys)
        yield Record(place, layouts[keys], list(fields.values()))


def _layout(keys: tuple[str, ...]) -> Layout:
    if len(keys) > MAX_COLUMNS:
        raise DataError(f"there are more keys than the limit of {MAX_COLUMNS}.")
    if missing := sorted({"question", "answer"} - roles_in(keys), reverse=True):
        listed = ", ".join(map(quoted, keys[:8])) or "none"
        raise DataError(f"no key is named as the {' or the '.join(missing)}: it has {listed}. {HOW_TO_NAME}")
    return layout_of(keys)


def _objects(text: str) -> Iterator[tuple[str, Any]]:
    for line, value in _values(text.replace("\r\n", "\n").replace("\r", "\n")):
        if isinstance(value, dict) and len(roles_in(list(value)[:MAX_COLUMNS])) < 2:
            lists = [item for item in value.values() if isinstance(item, list) and item and _is_question(item[0])]
            if len(lists) > 1:
                raise DataError(f"In line {line}, the object holds {len(lists)} lists of questions. Keep one.")
            value = lists[0] if lists else value
        if isinstance(value, list):
            yield from ((f"item {number}", item) for number, item in enumerate(value, 1))
        else:
            yield f"line {line}", value


def _is_question(value: Any) -> bool:
    return isinstance(value, dict) and len(roles_in(list(value)[:MAX_COLUMNS])) == 2


def _values(text: str) -> Iterator[tuple[int, Any]]:
    # Numbers stay as they were written: 3.50 is not 3.5.
    decoder = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=_missing, object_pairs_hook=_object)
    line, start, end = 1, 0, 0
    for _ in range(MAX_ROWS + 1):
        if not (match := _VALUE.search(text, end)):
            return
        line, start = line + text.count("\n", start, match.start()), match.start()
        try:
            with errors_at(f"the JSON that starts in line {line}"):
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
        inner = (node.values() if isinstance(node, dict) else node for node in level if isinstance(node, dict | list))
        level = [node for children in inner for node in children if isinstance(node, dict | list)]
    if level:
        raise DataError(_TOO_DEEP)
    return value, end


def _missing(constant: str) -> str | None:
    """pandas writes NaN for an empty cell."""
    return None if constant == "NaN" else constant


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise DataError(f"an object has the key {quoted(key)} twice.")
        fields[key] = value
    return fields
