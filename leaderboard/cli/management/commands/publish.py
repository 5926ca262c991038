import getpass
from itertools import chain
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from evaluation.errors import EvaluationError
from evaluation.exchange.discovery import find_at
from leaderboard.cli.base import SextantCommand
from leaderboard.cli.preparation import prepare_database
from leaderboard.cli.remote_site import TOKEN_VARIABLE, send_records
from leaderboard.imports.api import CHOICES, PublishSerializer, published_runs
from leaderboard.imports.publishing import Publisher
from leaderboard.imports.services import import_results
from leaderboard.runs.gate import OPERATOR

_LONGEST_NAME = 150


class Command(SextantCommand):
    help = "Put runs that were made elsewhere on their boards, all or none. They are marked again from their replies."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("records", nargs="+", type=Path, metavar="RECORD", help="a folder of records, or of one")
        parser.add_argument("--board", default="", metavar="NAME", help="default: the one that asks the same questions")
        parser.add_argument("--series", default="", metavar="NAME", help="the training run of these checkpoints")
        parser.add_argument("--step", type=int, metavar="N", help="one checkpoint's step (default: from its name)")
        where = parser.add_mutually_exclusive_group()
        where.add_argument("--site", metavar="URL", help=f"a site elsewhere; a staff token comes from {TOKEN_VARIABLE}")
        where.add_argument("--by", metavar="NAME", help="who publishes on this machine's site (default: your login)")

    def handle(self, *, records: list[Path], site: str | None, by: str | None, **options: Any) -> None:
        results, address = chain.from_iterable(map(find_at, records)), (site or "").rstrip("/")
        choices = _checked_choices(options)
        try:
            if site is not None:
                runs = send_records(address, results, choices)
            else:
                publisher = Publisher(_publisher_name(by), OPERATOR, **choices)
                prepare_database()
                runs = published_runs(import_results(results, " with ".join(map(str, records)), publisher))
        except EvaluationError as error:
            raise CommandError(f"{error} Nothing was published.") from error
        for run in runs:
            state = "Published" if run["is_new"] else "Already published:"
            where = f"{run['board']} ({'private' if run['is_private'] else 'public'})"
            unranked = f" It is not ranked. {run['unranked_reason']}" if run["unranked_reason"] else ""
            self.stdout.write(f"{state} {run['model']} on {where}, at {address}{run['page']}{unranked}")
            if run["note"]:
                self.stdout.write(f"  {run['note']}")


def _checked_choices(options: dict[str, Any]) -> dict[str, Any]:
    """The route's rules hold for this machine's site too."""
    given = PublishSerializer(data={name: options[name] for name in CHOICES if options[name] is not None}, partial=True)
    if not given.is_valid():
        raise CommandError(" ".join(f"--{name}: {errors[0]}" for name, errors in given.errors.items()))
    return dict(given.validated_data)


def _publisher_name(given: str | None) -> str:
    try:
        name = (getpass.getuser() if given is None else given).strip()
    except (OSError, KeyError) as error:
        raise CommandError("This account has no login name. Say who publishes with --by NAME.") from error
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
        raise CommandError(f"--by takes one line of 1 to {_LONGEST_NAME} characters.")
    return name
