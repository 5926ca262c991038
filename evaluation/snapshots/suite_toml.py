"""Write a suite as TOML. The standard library cannot, and a package's next release could change an archive's bytes."""

import json
import re
from typing import Any

from evaluation.formats.suite import Suite


def to_toml(suite: Suite, *, states_settings: bool = False) -> str:
    """Loading fills in today's version and budget where a file has none. With `states_settings`, it has them all."""
    fields = suite.model_dump(mode="json", exclude_defaults=True)
    for entry, written in zip(suite.scenarios, fields["scenarios"], strict=True) if states_settings else ():
        written |= {"version": entry.version, "chat_tokens": entry.chat_tokens}
    tables = [("[[scenarios]]", entry) for entry in fields.pop("scenarios")]
    tables += [(f"[dimensions.{_key(name)}]", dimension) for name, dimension in fields.pop("dimensions").items()]
    return "\n".join([_lines(fields), *(f"{heading}\n{_lines(table)}" for heading, table in tables)])


def _lines(table: dict[str, Any]) -> str:
    return "".join(f"{_key(key)} = {_value(value)}\n" for key, value in table.items())


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        # The keys are sorted, since PostgreSQL forgets their order.
        return f"{{ {', '.join(f'{_key(key)} = {_value(item)}' for key, item in sorted(value.items()))} }}"
    if isinstance(value, list):
        if any(isinstance(item, dict) for item in value):
            return "[\n" + "".join(f"  {_value(item)},\n" for item in value) + "]"
        return f"[{', '.join(map(_value, value))}]"
    # JSON's numbers and escapes are valid TOML, except that JSON does not escape the DEL character.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
