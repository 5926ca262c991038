from collections.abc import Iterable
from itertools import chain
from typing import Any

from django.core.management.base import CommandError, CommandParser

from evaluation import suites
from evaluation.data import PinnedSource, every_pin
from evaluation.running.runner import choose_suite
from leaderboard.cli import fetching
from leaderboard.cli.base import SextantCommand


class Command(SextantCommand):
    help = "Download the published boards and the benchmarks of the shipped runs into the cache, and check them."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--suite", help="only what this suite needs, so that runs of it need no network for data")
        parser.add_argument(
            "--check",
            action="store_true",
            help="try every pinned address, fallbacks included, without the cache or the mirror, and keep nothing",
        )

    def handle(self, *, suite: str | None, check: bool, **options: Any) -> None:
        if suite is None:
            sources = {name: [pin] for name, pin in every_pin().items()} if check else fetching.site_sources()
        else:
            sources = suites.sources(choose_suite(suite, None))
        if not sources:
            self.stdout.write("This suite is generated, so there is nothing to download.")
        elif check:
            self._check(chain.from_iterable(sources.values()))
        else:
            fetching.fetch(sources, self.stdout.write)

    def _check(self, sources: Iterable[PinnedSource]) -> None:
        tried = failed = 0
        for problem in fetching.check(sources):
            tried += 1
            if problem:
                failed += 1
                self.stdout.write(problem)
        if failed:
            raise CommandError(f"{failed} of {tried} addresses failed.")
        self.stdout.write(f"All {tried} addresses serve the pinned files.")
