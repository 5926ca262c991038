import sys
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from rich.console import Console

from evaluation.analysis.judge_check import LABEL_SETS, check_judge, load_labels
from evaluation.running.judging import identity_of
from leaderboard.cli.base import SextantCommand, add_device_argument, positive_int
from leaderboard.cli.display import message_console, print_judge_check, progress_bar, result_console
from leaderboard.cli.judges import KEY_VARIABLE, load_judge, load_site_judge
from leaderboard.cli.preparation import prepare_database
from leaderboard.judges.agreement import store_check
from leaderboard.queue.judge_change import adopt

_MODEL_OPTIONS = ("revision", "device", "base_url", "price")


class Command(SextantCommand):
    help = "Find out how far a model can be trusted as a judge, or make it the judge of the site's boards."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        check = actions.add_parser("check", help="measure a judge against people's labels")
        check.add_argument("model", nargs="?", help="a Hub model, a folder or KIND:MODEL (default: the site's judge)")
        check.add_argument("--labels", choices=LABEL_SETS, action="append", help="repeatable (default: all)")
        check.add_argument("--limit", type=positive_int, metavar="N", help="at most N items of each set of labels")
        check.add_argument("--json", action="store_true", help="print one JSON object instead of a table")
        check.add_argument("--revision", help="a branch, tag or commit (default: main)")
        add_device_argument(check)
        check.add_argument("--base-url", metavar="URL", help=f"its address; a key comes from {KEY_VARIABLE}")
        check.add_argument("--price", type=float, nargs=2, metavar=("IN", "OUT"), help="for a million tokens")

        adoption = actions.add_parser("adopt", help="give the site's judged boards to the judge in SEXTANT_JUDGE")
        add_device_argument(adoption)

    def handle(self, *, action: str, **options: Any) -> None:
        messages = message_console()
        if action == "adopt":
            self._adopt(messages, options["device"])
        else:
            self._check(messages, **options)

    def _adopt(self, messages: Console, device: str | None) -> None:
        identity = identity_of(load_site_judge(messages, device).setup)
        prepare_database()
        made = adopt(identity)
        self.stdout.write(f"The site's judge is {identity}. New versions: {', '.join(map(str, made)) or 'none'}.")

    def _check(self, messages: Console, model: str | None, labels: list[str] | None, **options: Any) -> None:
        if not model and any(options[name] for name in _MODEL_OPTIONS if name != "device"):
            raise CommandError("--revision, --base-url and --price are for a MODEL. The site's judge has settings.")
        labelled = load_labels(labels or LABEL_SETS, options["limit"])
        if model:
            judge = load_judge(model, messages, **{name: options[name] for name in _MODEL_OPTIONS})
        else:
            judge = load_site_judge(messages, options["device"])
        try:
            with progress_bar(messages, "judge check") as progress:
                check = check_judge(judge, labelled, progress=progress, resume_in=settings.SEXTANT_HOME / "unfinished")
        except KeyboardInterrupt:
            messages.print("Interrupted. What was done is saved: run the same command to go on.")
            sys.exit(130)
        if options["json"]:
            self.stdout.write(check.model_dump_json())
        else:
            print_judge_check(result_console(), check)
        if settings.SEXTANT_JUDGE:
            prepare_database()
            store_check(check)
            messages.print("This judge's boards show the figures of its largest check of each set of labels.")
