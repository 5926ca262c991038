"""What programs can rely on, as lines of the form `OWNER: FACT`.

A release may add lines, except that an owner which existed before may not start to require something.
"""

import argparse
import dataclasses
import importlib
import inspect
import re
from pathlib import Path

from django.core.management import get_commands, load_command_class
from django.urls import URLResolver, get_resolver
from drf_spectacular.generators import SchemaGenerator
from pydantic import BaseModel

from evaluation import metrics, perturbations, scenarios, suites

ROOT = Path(__file__).parents[2]
# By module. None stands for its `__all__`.
PUBLIC = {
    "evaluation": None,
    "evaluation.adapters.api.model": ["ApiModel"],
    "evaluation.adapters.base": ["Adapter", "Generation", "Keep", "Likelihood", "Request"],
    "evaluation.adapters.local.model": ["LocalModel"],
    "evaluation.answers": None,
    "evaluation.data": ["PinnedSource"],
    "evaluation.formats.schema": [
        *("Efficiency", "ModelInfo", "Prediction", "RunHeader", "ScenarioScores", "Scores"),
        *("Settings", "Setup", "Turn", "Usage"),
    ],
    "evaluation.grading": ["Verdict", "matching"],
    "evaluation.hashing": ["seeded"],
    "evaluation.instances": ["Instance", "Subset"],
    "evaluation.metrics": None,
    "evaluation.perturbations": ["Perturbation"],
    "evaluation.prompts": ["Exchange", "Prompt"],
    "evaluation.scenarios.base": ["KNOWLEDGE", "LANGUAGE", "REASONING", "OtherSplit", "Scenario"],
    "evaluation.statistics.intervals": ["Estimate"],
    "evaluation.suites.own": ["suite_from_file"],
    "evaluation.formats.suite": [
        "Classifier",
        "ContaminationProbe",
        "Dimension",
        "Prompting",
        "Suite",
        "SuiteScenario",
    ],
}
# Only `load_model` makes these.
NOT_CONSTRUCTED = ("Adapter", "ApiModel", "LocalModel")


def breaks(released, current):
    released, current = set(released), set(current)
    owners = {line.partition(": ")[0] for line in released}
    lost = [line for line in released - current if ": requires " not in line]
    demanded = [line for line in current - released if ": requires " in line and line.partition(": ")[0] in owners]
    return sorted([*(f"lost {line}" for line in lost), *(f"new {line}" for line in demanded)])


def current_surface():
    return sorted({*_python(), *_names(), *_commands(), *_routes(), *(f"settings: has {one}" for one in variables())})


def current_schema():
    return SchemaGenerator().get_schema(public=True)


def variables():
    files = (file for package in ("evaluation", "leaderboard") for file in (ROOT / package).rglob("*.py"))
    return {name for file in files for name in re.findall(r'"(SEXTANT_\w+|\w+_API_KEY|\w+_URL)"', file.read_text())}


def command_parsers():
    names = (name for name, app in get_commands().items() if app == "leaderboard.cli")
    return {name: load_command_class("leaderboard.cli", name).create_parser("sextant", name) for name in names}


def call_facts(owner, function):
    yield f"{owner}: can be called"
    for place, (name, one) in enumerate(inspect.signature(function).parameters.items()):
        if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD):
            yield f"{owner}: takes {name} at {place}"
        yield f"{owner}: takes {name}"
        if one.default is one.empty and one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            yield f"{owner}: requires {name}"
        elif isinstance(one.default, str | int | float | None):
            yield f"{owner}: defaults {name} to {one.default!r}"


def parser_facts(owner, parser):
    yield f"{owner}: can be called"
    for place, one in enumerate(parser._get_positional_actions()):
        yield f"{owner}: takes {one.dest} at {place}"
    for one in parser._actions:
        if one.help is argparse.SUPPRESS:
            continue
        name = (one.option_strings or [one.dest])[0]
        yield from (f"{owner}: takes {flag} with {one.nargs} values" for flag in one.option_strings)
        yield from (f"{owner}: allows {name} {choice}" for choice in one.choices or ())
        if one.required:
            yield f"{owner}: requires {name}"
        if isinstance(one.choices, dict):
            yield from (fact for action, its in one.choices.items() for fact in parser_facts(f"{owner} {action}", its))


def _python():
    for module_name, names in PUBLIC.items():
        module = importlib.import_module(module_name)
        for name in names or module.__all__:
            owner, found = f"{module_name}.{name}", getattr(module, name)
            yield f"{module_name}: has {name}"
            if inspect.isclass(found):
                yield from _class_facts(owner, found)
            elif inspect.isroutine(found):
                yield from call_facts(owner, found)


def _class_facts(owner, kind):
    if issubclass(kind, BaseModel) or dataclasses.is_dataclass(kind):
        fields = kind.model_fields if issubclass(kind, BaseModel) else kind.__dataclass_fields__
        yield from (f"{owner}: has {name}" for name in fields if not name.startswith("_"))
    if kind.__name__ not in NOT_CONSTRUCTED and not issubclass(kind, Exception):
        yield from call_facts(owner, kind)
    ours = (base for base in kind.__mro__ if base.__module__.startswith("evaluation"))
    for name in {name for base in ours for name in vars(base) if not name.startswith(("_", "model_config"))}:
        yield f"{owner}: has {name}"
        if inspect.isroutine(getattr(kind, name)):
            yield from call_facts(f"{owner}.{name}", getattr(kind, name))


def _names():
    for kind in metrics, perturbations, scenarios, suites:
        yield from (f"{kind.__name__}: knows {name}" for name in kind.names())


def _commands():
    for name, parser in command_parsers().items():
        yield from parser_facts(f"sextant {name}", parser)


def _routes(resolver=None, prefix="/"):
    """Sextant's own. The admin's and the sign-in pages' addresses are their libraries'."""
    for one in (resolver or get_resolver()).url_patterns:
        if isinstance(one, URLResolver):
            yield from _routes(one, f"{prefix}{one.pattern}")
        elif not (route := f"{prefix}{one.pattern}").startswith(("/admin/", "/accounts/")):
            yield f"site: serves {re.sub(r'<[^>]*>', '*', route)}"
