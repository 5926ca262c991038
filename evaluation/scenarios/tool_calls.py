"""Describe a tool, and read and check the calls that a model writes."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

# This bounds the search for JSON, and is far more than any output budget.
MAX_REPLY_CHARACTERS = 4000
_TYPE_NAMES = {str: "string", int: "integer", bool: "boolean"}


@dataclass(frozen=True)
class Parameter:
    name: str
    # The values that requests ask for, all of one type. Only an enum rejects other values.
    values: Sequence[Any]
    enum: bool = False
    # A required parameter has None.
    default: Any = None

    def describe(self) -> str:
        kind = "|".join(map(json.dumps, self.values)) if self.enum else _TYPE_NAMES[type(self.values[0])]
        return f"{self.name}: {kind}" + ("" if self.default is None else f" = {json.dumps(self.default)}")

    def accepts(self, value: Any) -> bool:
        # As in JSON Schema, 5.0 is an integer and true is not.
        kind = int if isinstance(value, float) and value.is_integer() else type(value)
        return kind is type(self.values[0]) and (not self.enum or value in self.values)


@dataclass(frozen=True)
class Tool:
    name: str
    purpose: str
    parameters: Sequence[Parameter]

    def describe(self) -> str:
        return f"{self.name}({', '.join(parameter.describe() for parameter in self.parameters)}): {self.purpose}"

    def completed(self, arguments: Any) -> dict[str, Any] | None:
        """The arguments with their defaults, or None if any is missing, unknown or of the wrong type."""
        if not isinstance(arguments, Mapping) or not set(arguments) <= {field.name for field in self.parameters}:
            return None
        full = {field.name: arguments.get(field.name, field.default) for field in self.parameters}
        return full if all(field.accepts(full[field.name]) for field in self.parameters) else None


def find_calls(reply: str) -> list[tuple[str, Any]]:
    """The name and arguments of each distinct call, whatever prose, fences, tags or JSON surround it."""
    reply, end = reply[:MAX_REPLY_CHARACTERS], 0
    calls = []
    for brace in re.finditer(r'\{(?=\s*")', reply):
        if brace.start() < end:
            continue
        fields, length = _leading_json(reply[brace.start() :])
        if fields and (call := _as_call(fields)):
            end = brace.start() + length
            if call not in calls:
                calls.append(call)
    return calls


def _as_call(fields: Mapping[str, Any]) -> tuple[str, Any] | None:
    name = next((fields[key] for key in ("name", "tool", "function") if isinstance(fields.get(key), str)), None)
    if name is None:
        return None
    arguments = next((fields[key] for key in ("arguments", "parameters", "args", "input") if key in fields), None)
    # OpenAI's format has the arguments as a string of JSON.
    return name, _leading_json(arguments.strip())[0] if isinstance(arguments, str) else arguments


def _leading_json(text: str) -> tuple[Any, int]:
    try:
        return json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError):
        return None, 0
