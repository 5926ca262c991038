"""The scenarios, by name."""

import importlib
import pkgutil

from evaluation.errors import unknown_name
from evaluation.formats.suite import SuiteScenario
from evaluation.registry import Registry
from evaluation.scenarios.base import Scenario
from evaluation.scenarios.embedded import scenario_of

# Every scenario in this package's modules, so that a new one needs no second mention.
_SCENARIOS = {
    found.name: found
    for module in pkgutil.iter_modules(__path__)
    for found in vars(importlib.import_module(f"{__name__}.{module.name}")).values()
    if isinstance(found, Scenario)
}
_REGISTRY = Registry("scenario", _SCENARIOS, lambda found: isinstance(found, Scenario))
get, names = _REGISTRY.get, _REGISTRY.names


def select(selector: str) -> tuple[Scenario, list[str]]:
    """The scenario and the subsets that `NAME` or `NAME:SUBSET` stands for."""
    name, _, subset = selector.partition(":")
    scenario = get(name)
    if subset and subset not in scenario.subsets:
        raise unknown_name(f"subset of {name}", subset, scenario.subsets)
    return scenario, [subset] if subset else list(scenario.subsets)


def of(entry: SuiteScenario) -> Scenario:
    return scenario_of(entry.name, entry.embedded) if entry.embedded else select(entry.name)[0]
