"""The solvers, by name."""

from evaluation.registry import Registry
from evaluation.solvers.attacks import ATTACKS
from evaluation.solvers.base import Solver, Solving
from evaluation.solvers.direct import DIRECT, answer_request, ask_directly
from evaluation.solvers.methods import METHODS

__all__ = ["DIRECT", "Solver", "Solving", "answer_request", "ask_directly", "get", "names"]

REGISTRY = Registry.of("solver", Solver, [DIRECT, *ATTACKS, *METHODS])
get, names = REGISTRY.get, REGISTRY.names
