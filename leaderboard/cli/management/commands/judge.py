import sys
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from rich.console import Console

from evaluation.analysis.judge_check import LABEL_SETS, check_judge, load_labels
from leaderboard.cli.base import SextantCommand, add_device_argument, positive_int
from leaderboard.cli.display import print_judge_check, progress_bar
from leaderboard.cli.judges import KEY_VARIABLE, load_judge

_MODEL_OPTIONS = ("revision", "device", "base_url", "price")


class Command(SextantCommand):
    help = "Find out how far a model can be trusted as a judge."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        check = actions.add_parser("check", help="measure a judge against people's labels")
        check.add_argument("model", help="a name on the Hugging Face Hub, a folder, or KIND:MODEL for an API")
        check.add_argument("--labels", choices=LABEL_SETS, action="append", help="repeatable (default: all)")
        check.add_argument("--limit", type=positive_int, metavar="N", help="at most N items of each set of labels")
        check.add_argument("--json", action="store_true", help="print one JSON object instead of a table")
        check.add_argument("--revision", help="a branch, tag or commit (default: main)")
        add_device_argument(check)
        check.add_argument("--base-url", metavar="URL", help=f"its address; a key comes from {KEY_VARIABLE}")
        check.add_argument("--price", type=float, nargs=2, metavar=("IN", "OUT"), help="for a million tokens")

    def handle(self, *, model: str, labels: list[str] | None, limit: int | None, **options: Any) -> None:
        messages = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        labelled = load_labels(labels or LABEL_SETS, limit)
        judge = load_judge(model, messages, **{name: options[name] for name in _MODEL_OPTIONS})
        try:
            with progress_bar(messages, "judge check") as progress:
                check = check_judge(judge, labelled, progress=progress, resume_in=settings.SEXTANT_HOME / "unfinished")
        except KeyboardInterrupt:
            messages.print("Interrupted. What was done is saved: run the same command to go on.")
            sys.exit(130)
        if options["json"]:
            self.stdout.write(check.model_dump_json())
        else:
            print_judge_check(Console(markup=False, highlight=False), check)
