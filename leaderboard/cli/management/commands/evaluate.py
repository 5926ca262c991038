import argparse
import json
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from rich.console import Console
from rich.text import Text

import evaluation
from evaluation.adapters import ModelSpec
from evaluation.adapters.garbage import lasting_objects
from evaluation.adapters.options import DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT, DTYPES, ENGINES, REASONING_EFFORTS
from evaluation.analysis.baseline import compare, require_same_judge, require_same_questions
from evaluation.errors import EvaluationError, GradingError, TransientError
from evaluation.formats.record import RunRecord, require_free
from evaluation.running.experiments import protocol_for
from evaluation.running.judging import require_judge, with_judge
from evaluation.running.runner import PROTOCOLS, RunPlan, carry_out, choose_suite
from evaluation.running.scoring import require_scorers
from evaluation.suites import Suite, fitting, own
from leaderboard.cli import thresholds
from leaderboard.cli.base import SextantCommand, add_device_argument, positive_int
from leaderboard.cli.baseline_output import outcome_of, print_check
from leaderboard.cli.display import message_console, print_result, progress_bar, result_console
from leaderboard.cli.dry_run import dry_run
from leaderboard.cli.experiments import add_experiment_arguments, experiment_named_in
from leaderboard.cli.judges import add_judge_arguments, judge_named_in, names_judge
from leaderboard.cli.questions import FILE_HELP, add_reading_arguments, reading_of, refuse_reading_options

_MODEL_OPTIONS = (
    *("revision", "device", "dtype", "chat", "engine", "reasoning", "reasoning_tokens", "price_per_hour"),
    *("base_url", "price", "concurrency", "timeout"),
)
_RESUME = "What was done is saved: run the same command to go on."


class Command(SextantCommand):
    help = "Evaluate a model from this machine. It needs no site, and goes on where an interrupted run stopped."

    def add_arguments(self, parser: CommandParser) -> None:
        switch = argparse.BooleanOptionalAction
        parser.add_argument("model", help="a name on the Hugging Face Hub, a folder, or KIND:MODEL for an API")
        what = parser.add_mutually_exclusive_group()
        what.add_argument("--suite", help="a suite's name or TOML file (default: quick)")
        what.add_argument("--scenario", metavar="NAME[:SUBSET]", help="one scenario, such as mmlu:anatomy")
        what.add_argument("--file", type=Path, metavar="F", help=f"your own questions: {FILE_HELP}")
        parser.add_argument("--real-people", action="store_true", help="with --file: never change a name or gender")
        parser.add_argument("--protocol", choices=PROTOCOLS, help="default: likelihood, where that can be used")
        parser.add_argument("--limit", type=positive_int, metavar="N", help="at most N instances of each scenario")
        parser.add_argument("--out", type=Path, metavar="DIR", help="save the run record in this folder")
        parser.add_argument(
            "--reuse", type=Path, metavar="RECORD", help="an earlier run of this model: ask only what it lacks"
        )
        parser.add_argument("--json", action="store_true", help="print one JSON object instead of tables")
        parser.add_argument(
            "--fail-under",
            type=thresholds.threshold,
            action="append",
            default=[],
            metavar="DIMENSION=VALUE",
            help=f"exit with status {thresholds.SCORE_TOO_LOW} if a dimension, or overall, is lower; repeatable",
        )
        parser.add_argument("--chat", action=switch, help="use the chat template (default: if there is one)")
        parser.add_argument(
            "--reasoning", choices=REASONING_EFFORTS, default="auto", help="how hard to think (default: as it would)"
        )
        parser.add_argument(
            "--reasoning-tokens", type=int, default=0, metavar="N", help="fixed room to think before each answer"
        )
        parser.add_argument("--efficiency", action=switch, help="run the speed probe (default: with a whole suite)")

        local = parser.add_argument_group("local models")
        local.add_argument("--revision", help="a branch, tag or commit (default: main)")
        add_device_argument(local)
        local.add_argument("--dtype", choices=DTYPES, help="default: the checkpoint's own, but float32 on a CPU")
        local.add_argument("--engine", choices=ENGINES, help="default: fast where it agrees with plain to 1e-3 a token")
        local.add_argument("--price-per-hour", type=float, metavar="P", help="what this machine costs")

        api = parser.add_argument_group("models behind an API (the key comes from the environment)")
        api.add_argument("--base-url", metavar="URL", help="such as http://localhost:8000/v1")
        api.add_argument("--price", type=float, nargs=2, metavar=("IN", "OUT"), help="for a million tokens")
        api.add_argument(
            "--concurrency", type=int, metavar="N", help=f"default: {DEFAULT_CONCURRENCY} requests at once"
        )
        api.add_argument("--timeout", type=float, metavar="S", help=f"default: {DEFAULT_TIMEOUT:g} seconds a request")
        add_experiment_arguments(parser)
        add_reading_arguments(parser)
        add_judge_arguments(parser, "for --file, or a suite whose scorers need one; it is named as any model is")

    def handle(
        self, *, model: str, limit: int | None, out: Path | None, efficiency: bool | None, **options: Any
    ) -> None:
        messages = message_console()
        # Every mistake that can be found without the model is reported before it loads.
        if options["file"]:
            suite = _own_suite(options["file"], options, limit, messages)
        elif options["real_people"]:
            raise CommandError("--real-people is for --file.")
        else:
            refuse_reading_options(options)
            suite = choose_suite(options["suite"], options["scenario"])
        suite = own.for_judge(suite) if names_judge(options) else suite
        thresholds.require_known(options["fail_under"], suite)
        suite.require_protocol(options["protocol"])
        _require_markers(suite, options, messages)
        experiment = experiment_named_in(options, messages)
        planned = RunPlan(suite, limit, experiment)
        shards = planned.shards
        protocol = protocol_for(options["protocol"], suite, experiment, shards)
        baseline = RunRecord.load(options["baseline"]) if options["baseline"] else None
        if baseline:
            protocol = protocol or baseline.header.protocol
            asked = {(item.scenario, item.instance.id) for shard in shards for item in shard}
            require_same_questions(baseline, suite, protocol, limit, asked)
        model_options = {name: options[name] for name in _MODEL_OPTIONS}
        if options["dry_run"]:
            spec = ModelSpec(model, **model_options)
            self.stdout.write(dry_run(spec, suite, shards, protocol, messages, as_data=options["json"]))
            return
        if out:
            require_free(out)
        earlier = evaluation.RunRecord.load(options["reuse"]) if options["reuse"] else None
        if efficiency is None:
            efficiency = not (limit or options["scenario"] or options["file"]) or options["price_per_hour"] is not None
        judge = judge_named_in(options, messages, beside=ModelSpec(model, base_url=options["base_url"]))
        judged = with_judge(suite, judge)
        if baseline:
            require_same_judge(baseline, judged)
        with (
            messages.status(Text(f"Loading {model}{' and measuring its speed' if efficiency else ''}")),
            lasting_objects(),
            fitting.offering_shipped_suites(),
        ):
            loaded = evaluation.load_model(
                model, efficiency=efficiency, inputs=fitting.inputs_of(suite), **model_options
            )
        resume_in = out or settings.SEXTANT_HOME / "unfinished"
        try:
            with progress_bar(messages, suite.name) as progress:
                run = carry_out(
                    planned,
                    loaded,
                    protocol=protocol,
                    name=options["name"],
                    progress=progress,
                    out=out,
                    resume_in=resume_in,
                    judge=judge,
                    reuse=earlier,
                )
        except KeyboardInterrupt:
            messages.print(f"Interrupted. {_RESUME}")
            sys.exit(130)
        except TransientError as error:
            raise TransientError(f"{str(error).rstrip('.')}. {_RESUME}") from error
        except GradingError as error:
            raise GradingError(
                f"{str(error).rstrip('.')}. The replies are saved, and are not asked for again."
            ) from error
        self._conclude(run, baseline, out, options, messages)

    def _conclude(
        self, run: RunRecord, baseline: RunRecord | None, out: Path | None, options: dict[str, Any], messages: Console
    ) -> None:
        outcomes = thresholds.outcomes(options["fail_under"], run.scores)
        check = compare(run, baseline) if baseline else None
        if options["json"]:
            checked = {"fail_under": list(map(asdict, outcomes)), "baseline": check and check.summary()}
            self.stdout.write(json.dumps(run.summary() | {name: part for name, part in checked.items() if part}))
        else:
            print_result(console := result_console(), run)
            if check:
                print_check(console, check)
        if out:
            messages.print(f"Saved the record in {out}")
        for outcome in (*outcomes, *([outcome_of(check)] if check else [])):
            messages.print(str(outcome))
        if not all(outcome.passed for outcome in outcomes) or (check and check.drops):
            sys.exit(thresholds.SCORE_TOO_LOW)


def _require_markers(suite: Suite, options: dict[str, Any], messages: Console) -> None:
    """A dry run marks nothing, so it only mentions what the real run would lack."""
    has_judge = names_judge(options)
    for require in partial(require_scorers, suite), partial(require_judge, suite, given=has_judge):
        try:
            require()
        except EvaluationError as error:
            if not options["dry_run"]:
                raise
            messages.print(f"The run itself would be refused. {error}")


def _own_suite(file: Path, options: dict[str, Any], limit: int | None, messages: Console) -> Suite:
    reading = reading_of(file, options, messages)
    details = {"licence": reading.licence, "credit": reading.credit, "real_people": options["real_people"]}
    suite = own.suite_of(reading.questions, own.name_for(reading.file_name), limit=limit, **details)
    for line in own.notes_on(suite):
        messages.print(line)
    if own.changes_people(suite):
        messages.print("Fairness changes people who have only a first name. If they are real, add --real-people.")
    return suite
