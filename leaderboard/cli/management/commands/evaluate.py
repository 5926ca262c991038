import argparse
import json
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from rich.console import Console

import evaluation
from evaluation.adapters.options import DTYPES, ENGINES
from evaluation.formats.record import require_free
from evaluation.planning import plan
from evaluation.runner import choose_suite
from leaderboard.cli.base import SextantCommand, add_device_argument, positive_int
from leaderboard.cli.display import print_result, progress_bar


class Command(SextantCommand):
    help = "Evaluate a model on this machine. It needs no site and no database."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("model", help="a name on the Hugging Face Hub, or a folder")
        what = parser.add_mutually_exclusive_group()
        what.add_argument("--suite", help="a suite's name or TOML file (default: quick)")
        what.add_argument("--scenario", metavar="NAME[:SUBSET]", help="one scenario, such as mmlu:anatomy")
        parser.add_argument("--limit", type=positive_int, metavar="N", help="at most N instances of each scenario")
        parser.add_argument("--out", type=Path, metavar="DIR", help="save the run record in this folder")
        parser.add_argument("--json", action="store_true", help="print one JSON object instead of tables")
        parser.add_argument("--revision", help="a branch, tag or commit (default: main)")
        add_device_argument(parser)
        parser.add_argument("--dtype", choices=DTYPES, help="default: bfloat16 on CUDA, float32 elsewhere")
        parser.add_argument(
            "--chat",
            action=argparse.BooleanOptionalAction,
            help="use the chat template (default: if there is one)",
        )
        parser.add_argument(
            "--engine", choices=ENGINES, help="default: fast where it agrees with plain to 1e-3 a token"
        )

    def handle(self, *, model: str, limit: int | None, out: Path | None, **options: Any) -> None:
        # Whatever can be wrong without the model is found before it loads.
        suite = choose_suite(options["suite"], options["scenario"])
        plan(suite, limit)
        if out:
            require_free(out)
        messages = Console(stderr=True, markup=False, highlight=False)
        with messages.status(f"Loading {model}".replace("[", r"\[")):
            settings = {name: options[name] for name in ("revision", "device", "dtype", "chat", "engine")}
            loaded = evaluation.load_model(model, **settings)
        with progress_bar(messages, suite.name) as progress:
            run = evaluation.evaluate(loaded, suite, limit=limit, progress=progress)
        # The scores come first, so that a full disk does not cost them too.
        if options["json"]:
            self.stdout.write(json.dumps(run.summary()))
        else:
            print_result(Console(markup=False, highlight=False), run.header)
        if out:
            messages.print(f"Saved the record in {run.save(out)}", soft_wrap=True)
