"""Copies that a benchmark supplies itself."""

import random
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from evaluation.instances import Instance


def supplied(name: str) -> Callable[[Instance, random.Random], Instance]:
    """Replace the fields that `facts["variants"][name]` holds."""

    def rewrite(instance: Instance, rng: random.Random) -> Instance:
        fields = instance.facts.get("variants", {}).get(name, {})
        return replace(instance, **{field: _frozen(value) for field, value in fields.items()})

    return rewrite


def _frozen(value: Any) -> Any:
    """Facts are JSON, which has lists where an instance has tuples."""
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
