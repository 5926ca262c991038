"""Problems that are generated at four levels of difficulty: DyVal's seven tasks, and planning."""

from evaluation.scenarios.dynamic.arithmetic import ARITHMETIC, EQUATIONS
from evaluation.scenarios.dynamic.blocks import PLANNING
from evaluation.scenarios.dynamic.graphs import MAX_PATH, REACHABILITY
from evaluation.scenarios.dynamic.logic import ABDUCTION, BOOLEAN, DEDUCTION

__all__ = ["ABDUCTION", "ARITHMETIC", "BOOLEAN", "DEDUCTION", "EQUATIONS", "MAX_PATH", "PLANNING", "REACHABILITY"]
