"""What programs can rely on, as lines of the form `OWNER: FACT`.

A release may add lines, except that an owner which existed before may not start to require something.
"""

import argparse
import importlib
import inspect
import re
from pathlib import Path

from django.core.management import get_commands, load_command_class
from django.urls import URLResolver, get_resolver
from drf_spectacular.generators import SchemaGenerator
from pydantic import BaseModel

from evaluation import metrics, perturbations, scenarios, solvers, suites

ROOT = Path(__file__).parents[2]
ALL = None
# The Python names that the manual and the example plugin show, by module. Each name lists the attributes, methods
# and parameters that they show of it. ALL in place of a module's names stands for its `__all__`.
PUBLIC = {
    "evaluation": {
        **dict.fromkeys(["EvaluationError", "answers", "metrics"], ""),
        "RunRecord": "header predictions scores load save folder to_frame",
        "evaluate": "model suite scenario protocol limit out",
        "load_model": (
            "name revision device dtype engine chat reasoning_tokens efficiency price_per_hour "
            "base_url price concurrency timeout"
        ),
        "rescore": "record",
    },
    "evaluation.adapters.api.model": {"ApiModel": "score pairs generate prompts max_tokens stop"},
    "evaluation.adapters.base": {
        "Generation": "text raw_text finish_reason",
        "Keep": "",
        "Likelihood": "logprob token_logprobs is_greedy",
        "Request": "prompt written reply chat examples",
    },
    "evaluation.adapters.local.model": {"LocalModel": "score pairs generate prompts max_tokens stop"},
    "evaluation.answers": ALL,
    "evaluation.data": {"PinnedSource": "repo commit files read text lines json json_lines table path"},
    "evaluation.formats.schema": {
        "ModelInfo": "name revision source",
        "Scores": "overall dimensions drops scenarios",
        "Settings": "engine logprobs",
        "Setup": "model settings",
        "Turn": "",
    },
    "evaluation.grading": {"Verdict": "answer credit scores", "matching": "names extract"},
    "evaluation.hashing": {"seeded": "parts"},
    "evaluation.instances": {
        "Instance": "id text references options gold system history cluster stratum",
        "Subset": "name instruction instances example_pool",
    },
    "evaluation.metrics": ALL,
    "evaluation.perturbations": {"Perturbation": "name kind description rewrite needs"},
    "evaluation.prompts": {"Exchange": "question", "Prompt": "examples final"},
    "evaluation.scenarios.base": {
        **dict.fromkeys(["KNOWLEDGE", "LANGUAGE", "REASONING"], ""),
        "OtherSplit": "name load",
        "Scenario": (
            "name title description category method chance load version subsets shots leeway grade other_split "
            "also_reads bare_answer grouped_by harmful max_tokens opt_in pooled reads_opening scored_by stop wordings "
            "source credit licence paper_url code_url"
        ),
    },
    "evaluation.statistics.intervals": {"Estimate": "value low high"},
    "evaluation.suites.own": {"suite_from_file": "file limit real_people"},
}
# A program only receives these, so their constructors may change.
NOT_CONSTRUCTED = "ApiModel Estimate Exchange Likelihood LocalModel Prompt Request RunRecord Scores Turn".split()


def breaks(released, current):
    released, current = set(released), set(current)
    owners = {line.partition(": ")[0] for line in released}
    lost = [line for line in released - current if ": requires " not in line]
    demanded = [line for line in current - released if ": requires " in line and line.partition(": ")[0] in owners]
    return sorted([*(f"lost {line}" for line in lost), *(f"new {line}" for line in demanded)])


def current_surface():
    return sorted({*_python(), *_names(), *_commands(), *_routes(), *(f"settings: has {name}" for name in variables())})


def current_schema():
    return SchemaGenerator().get_schema(public=True)


def variables():
    files = (file for package in ("evaluation", "leaderboard") for file in (ROOT / package).rglob("*.py"))
    return {name for file in files for name in re.findall(r'"(SEXTANT_\w+|\w+_API_KEY|\w+_URL)"', file.read_text())}


def command_parsers():
    names = (name for name, app in get_commands().items() if app == "leaderboard.cli")
    return {name: load_command_class("leaderboard.cli", name).create_parser("sextant", name) for name in names}


def call_facts(owner, function, shown=ALL):
    """A required parameter is a fact even if it is not shown, because it would break every call."""
    yield f"{owner}: can be called"
    for place, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if parameter.default is parameter.empty and not is_variadic and name != "self":
            yield f"{owner}: requires {name}"
        if shown is not ALL and name not in shown:
            continue
        yield f"{owner}: takes {name}"
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            yield f"{owner}: takes {name} at {place}"
        if isinstance(parameter.default, str | int | float | None):
            yield f"{owner}: defaults {name} to {parameter.default!r}"


def parser_facts(owner, parser):
    yield f"{owner}: can be called"
    for place, argument in enumerate(parser._get_positional_actions()):
        yield f"{owner}: takes {argument.dest} at {place}"
    for argument in parser._actions:
        if argument.help is argparse.SUPPRESS:
            continue
        name = (argument.option_strings or [argument.dest])[0]
        yield from (f"{owner}: takes {flag} with {argument.nargs} values" for flag in argument.option_strings)
        yield from (f"{owner}: allows {name} {choice}" for choice in argument.choices or ())
        if argument.required:
            yield f"{owner}: requires {name}"
        if isinstance(argument.choices, dict):
            yield from (
                fact
                for action, subparser in argument.choices.items()
                for fact in parser_facts(f"{owner} {action}", subparser)
            )


def _python():
    for module_name, names in PUBLIC.items():
        module = importlib.import_module(module_name)
        for name, words in (names or dict.fromkeys(module.__all__, ALL)).items():
            owner, value = f"{module_name}.{name}", getattr(module, name)
            shown = ALL if words is ALL else words.split()
            yield f"{module_name}: has {name}"
            if inspect.isclass(value):
                yield from _class_facts(owner, value, shown)
            elif inspect.isroutine(value):
                yield from call_facts(owner, value, shown)


def _class_facts(owner, kind, shown):
    if kind.__name__ not in NOT_CONSTRUCTED and not issubclass(kind, Exception):
        yield from call_facts(owner, kind, shown)
    fields = kind.model_fields if issubclass(kind, BaseModel) else getattr(kind, "__dataclass_fields__", {})
    our_bases = (base for base in kind.__mro__ if base.__module__.startswith("evaluation"))
    for name in {*fields, *(name for base in our_bases for name in vars(base))}:
        if name.startswith("_") or (shown is not ALL and name not in shown):
            continue
        yield f"{owner}: has {name}"
        if name not in fields and inspect.isroutine(getattr(kind, name)):
            yield from call_facts(f"{owner}.{name}", getattr(kind, name), shown)


def _names():
    for kind in metrics, perturbations, scenarios, suites:
        yield from (f"{kind.__name__}: knows {name}" for name in kind.names())
    # A suite file lists attacks and prompting methods among its perturbations, though they are solvers.
    yield from (f"{perturbations.__name__}: knows {name}" for name in solvers.names())


def _commands():
    for name, parser in command_parsers().items():
        yield from parser_facts(f"sextant {name}", parser)


def _routes(resolver=None, prefix="/"):
    """Sextant's own. The admin's and the sign-in pages' addresses are their libraries'."""
    for entry in (resolver or get_resolver()).url_patterns:
        if isinstance(entry, URLResolver):
            yield from _routes(entry, f"{prefix}{entry.pattern}")
        elif not (route := f"{prefix}{entry.pattern}").startswith(("/admin/", "/accounts/")):
            yield f"site: serves {re.sub(r'<[^>]*>', '*', route)}"
