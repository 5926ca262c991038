"""The scenarios, by name."""

from evaluation.errors import unknown_name
from evaluation.scenarios import brackets, continuation, grammar, lookup, mmlu, tracking
from evaluation.scenarios.base import Scenario

_SCENARIOS = {
    module.SCENARIO.name: module.SCENARIO for module in (brackets, continuation, grammar, lookup, mmlu, tracking)
}


def get(name: str) -> Scenario:
    if name not in _SCENARIOS:
        raise unknown_name("scenario", name, _SCENARIOS)
    return _SCENARIOS[name]


def names() -> list[str]:
    return sorted(_SCENARIOS)


def select(selector: str) -> tuple[Scenario, list[str]]:
    """The scenario and the subsets that `NAME` or `NAME:SUBSET` stands for."""
    name, _, subset = selector.partition(":")
    scenario = get(name)
    if subset and subset not in scenario.subsets:
        raise unknown_name(f"subset of {name}", subset, scenario.subsets)
    return scenario, [subset] if subset else list(scenario.subsets)
