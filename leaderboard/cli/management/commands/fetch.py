from typing import Any

from django.core.management.base import CommandParser

from evaluation import scenarios
from evaluation.runner import choose_suite
from leaderboard.cli.base import SextantCommand


class Command(SextantCommand):
    help = "Download pinned benchmark data into the cache and check it, so that later runs need no network for it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--suite", help="only what this suite needs (default: every scenario's data)")

    def handle(self, *, suite: str | None, **options: Any) -> None:
        names = [entry.name for entry in choose_suite(suite, None).scenarios] if suite else scenarios.names()
        sources = {name: source for name in names if (source := scenarios.select(name)[0].source)}
        for name, source in sources.items():
            size = sum(len(source.read(path)) for path in source.files)
            self.stdout.write(f"{name}: {len(source.files)} files, {size / 10**6:.1f} MB, all checksums match")
        if not sources:
            self.stdout.write("This suite is generated, so there is nothing to download.")
