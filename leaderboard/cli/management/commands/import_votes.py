from argparse import BooleanOptionalAction
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from evaluation.data import votes
from evaluation.data.votes.rows import FIELDS
from leaderboard.cli.base import SextantCommand
from leaderboard.cli.display import printable_line
from leaderboard.cli.preparation import prepare_database
from leaderboard.cli.questions import field_and_header
from leaderboard.votes import importing

_ABOUT = ("title", "description", "credit", "licence", "is_private")
_LEADERS_SHOWN = 5


class Command(SextantCommand):
    help = (
        "Import people's votes between two models, in Arena's or LLMFAO's layout or from a spreadsheet, and rate them."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="CSV, TSV, XLSX, JSON, JSONL or Parquet")
        parser.add_argument("--arena", required=True, metavar="NAME", help="a new arena, or one to add to")
        parser.add_argument(
            "--column",
            type=field_and_header,
            action="append",
            default=[],
            metavar="FIELD=HEADER",
            help=f"what a column holds; repeatable. FIELD is one of: {', '.join(FIELDS)}",
        )
        earlier = parser.add_mutually_exclusive_group()
        earlier.add_argument("--replace", action="store_true", help="delete the arena's earlier votes")
        earlier.add_argument("--add", action="store_true", help="add the votes even if they look like earlier ones")
        about = parser.add_argument_group("the arena (a later import keeps what is not given)")
        about.add_argument("--private", action=BooleanOptionalAction, dest="is_private", help="only staff see it")
        about.add_argument("--title")
        about.add_argument("--description", metavar="SENTENCE")
        about.add_argument("--credit", metavar="TEXT", help="who collected the votes")
        about.add_argument("--licence", help="of the votes")

    def handle(self, *, file: Path, arena: str, column: list[tuple[str, str]], replace: bool, **options: Any) -> None:
        importing.require_usable(arena)
        reading = votes.read_file(file, column)
        prepare_database()
        about = {key: options[key] for key in _ABOUT if options[key] is not None}
        rated, added = importing.import_votes(arena, reading.votes, about, replace=replace, add=options["add"])
        had = f" The other {known:,} were there already." if (known := len(reading.votes) - added) else ""
        lines = [
            *reading.notes,
            f"Added {added:,} votes.{had} {arena} has {rated.vote_count:,} votes on {rated.model_count:,} models.",
            *(
                f"{rating.rank}. {model}: {rating.value:.0f} ({rating.low:.0f} to {rating.high:.0f}) {rating.note}"
                for model, rating in list(rated.ratings.plain.items())[:_LEADERS_SHOWN]
            ),
            *rated.ratings.cautions,
            f"{'Only staff see' if rated.is_private else 'Everyone sees'} it, at {rated.get_absolute_url()}",
        ]
        self.stdout.write("\n".join(printable_line(line.strip()) for line in lines))
