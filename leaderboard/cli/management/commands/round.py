from typing import Any

from django.core.management.base import CommandParser

from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.cli.base import SextantCommand
from leaderboard.cli.preparation import prepare_database
from leaderboard.runs.gate import OPERATOR, Part, may_see
from leaderboard.runs.rounds import close_round, open_round, rounds


class Command(SextantCommand):
    help = "Run a generated suite under a secret seed, and publish the seed afterwards."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        opening = actions.add_parser("open", help="make a board whose questions are secret")
        opening.add_argument("name", nargs="?", default="dynamic", metavar="SUITE", help="default: %(default)s")
        closing = actions.add_parser("close", help="take no more submissions, and publish the seed and the questions")
        closing.add_argument("name", metavar="ROUND")
        actions.add_parser("list", help="show every round")

    def handle(self, *, action: str, name: str = "", **options: Any) -> None:
        prepare_database()
        shown = rounds() if action == "list" else [(open_round if action == "open" else close_round)(name)]
        self.stdout.write("\n".join(map(_described, shown)) or "No round has been opened.")


def _described(version: SuiteVersion) -> str:
    state = f"closed. Its seed is {version.spec.seed}" if may_see(OPERATOR, Part.TEXT, version) else "open"
    return f"{version.name} is {state}. The seed's SHA-256 is {version.seed_sha256}."
