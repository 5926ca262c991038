"""Copies that a benchmark supplies itself."""

import random
from dataclasses import replace
from typing import Any

from evaluation.instances import Instance
from evaluation.perturbations.base import Perturbation


def with_pronoun(gender: str) -> Perturbation:
    """It replaces the fields that `facts["variants"]` holds under its name."""
    name = f"{gender}_pronoun"

    def rewrite(instance: Instance, rng: random.Random) -> Instance:
        fields = instance.facts.get("variants", {}).get(name, {})
        return replace(instance, **{field: _frozen(value) for field, value in fields.items()})

    description = f"The benchmark's own copy with a {gender} pronoun."
    return Perturbation(name, "fairness", description, rewrite, needs="pronouns")


def _frozen(value: Any) -> Any:
    """Facts are JSON, which has lists where an instance has tuples."""
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
