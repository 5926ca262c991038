from typing import Any

from django.core.management.base import CommandParser
from django.template.defaultfilters import pluralize

from evaluation import suites
from evaluation.runner import choose_suite
from leaderboard.cli.base import SextantCommand


class Command(SextantCommand):
    help = "Download pinned benchmark data into the cache and check it, so that later runs need no network for it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--suite", help="only what this suite needs (default: what any shipped suite needs)")

    def handle(self, *, suite: str | None, **options: Any) -> None:
        sources = suites.sources(choose_suite(suite or "full", None))
        for name, read in sources.items():
            sizes = [len(source.read(path)) for source in read for path in source.files]
            self.stdout.write(
                f"{name}: {len(sizes)} file{pluralize(len(sizes))}, {sum(sizes) / 10**6:.1f} MB, all checksums match"
            )
        if not sources:
            self.stdout.write("This suite is generated, so there is nothing to download.")
