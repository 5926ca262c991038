"""What a suite lists under `perturbations`. Each name makes a copy of an item, by rewriting it or by another solver."""

from functools import cache

from evaluation import perturbations, solvers
from evaluation.errors import unknown_name
from evaluation.perturbations import Perturbation
from evaluation.solvers import Solver


@cache
def get(name: str) -> Perturbation | Solver:
    if own := perturbations.REGISTRY.own.get(name) or solvers.REGISTRY.own.get(name):
        return own
    if name not in names():
        raise unknown_name("perturbation", name, names())
    return perturbations.get(name) if name in perturbations.names() else solvers.get(name)


def names() -> list[str]:
    return sorted({*perturbations.names(), *solvers.names()})
