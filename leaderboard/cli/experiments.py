"""The options that make a run a variant of its model."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from rich.console import Console

from evaluation.adapters.variant import checked_name
from evaluation.data.limits import MB, read_at_most
from evaluation.data.paths import expanded
from evaluation.data.text import decode
from evaluation.formats.experiment import Experiment
from leaderboard.cli.base import positive_int

# A mistyped file name must not become the prompt.
_FILE_NAME = re.compile(
    r"(\S+ ){0,2}\S+\.(txt|md|prompt|json|ya?ml|j2|jinja)|[.~]*/\S+|[\w.-]+(/[\w.-]+)+", re.IGNORECASE
)


def add_experiment_arguments(parser: CommandParser) -> None:
    group = parser.add_argument_group("experiments (each of the first five is part of the run's identity)")
    group.add_argument("--name", help="what reports and boards call this variant")
    group.add_argument("--system", metavar="TEXT_OR_FILE", help="a system prompt, for questions that have none")
    group.add_argument("--shots", type=int, metavar="N", help="examples before each question (default: its own)")
    group.add_argument("--temperature", type=float, metavar="T", help="from 0, which is the default, to 2")
    group.add_argument("--repeats", type=positive_int, metavar="N", help="ask each question N times")
    group.add_argument(
        "--baseline", type=Path, metavar="RECORD", help="compare with this run, and exit with 3 on a significant drop"
    )
    group.add_argument("--dry-run", action="store_true", help="show the first prompts and the cost; ask no model")


def experiment_named_in(options: Mapping[str, Any], messages: Console) -> Experiment:
    checked_name(options["name"])
    system = None if options["system"] is None else _system_prompt(options["system"], messages)
    return Experiment.checked(system=system, **{name: options[name] for name in ("shots", "temperature", "repeats")})


def _system_prompt(given: str, messages: Console) -> str:
    path, text = expanded(given), given
    # Unlike pathlib, these take a text that is too long to be a path.
    if os.path.exists(path) and not os.path.isdir(path):  # noqa: PTH110, PTH112
        try:
            with path.open("rb") as file:
                text, _ = decode(read_at_most(file, MB, given))
        except OSError as error:
            raise CommandError(f"Cannot read the system prompt in {given} ({error.strerror}).") from error
        messages.print(f"Read the system prompt from {given}.")
    elif _FILE_NAME.fullmatch(given):
        raise CommandError(f"There is no file {given}. If that is the system prompt itself, put it in a file.")
    if not text.strip():
        raise CommandError("The system prompt is empty. Leave out --system to run without one.")
    return text
