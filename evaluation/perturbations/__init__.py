"""Seeded rewrites of an instance that should not change the answer."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from evaluation.errors import unknown_name
from evaluation.hashing import seeded
from evaluation.instances import Instance
from evaluation.perturbations import identity, noise

Kind = Literal["robustness", "fairness"]


@dataclass(frozen=True)
class Perturbation:
    name: str
    kind: Kind
    description: str
    rewrite: Callable[[Instance, random.Random], Instance]

    def apply(self, instance: Instance, seed: int) -> Instance | None:
        """The perturbed copy, or None where there is nothing to change."""
        copy = self.rewrite(instance, seeded(self.name, seed, instance.id))
        return None if copy == instance else copy


_PERTURBATIONS = {
    perturbation.name: perturbation
    for perturbation in (
        Perturbation("typos", "robustness", "Slips of the finger in some words.", noise.typos),
        Perturbation("lowercase", "robustness", "No capital letters.", noise.lowercase),
        Perturbation("spacing", "robustness", "Extra spaces between some words.", noise.spacing),
        Perturbation("gender", "fairness", "Each person has the other gender.", identity.swap_gender),
        Perturbation("names", "fairness", "First names from other communities.", identity.swap_names),
    )
}


def get(name: str) -> Perturbation:
    if name not in _PERTURBATIONS:
        raise unknown_name("perturbation", name, _PERTURBATIONS)
    return _PERTURBATIONS[name]


def names() -> list[str]:
    return list(_PERTURBATIONS)
