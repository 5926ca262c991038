from typing import Any

from django.core.management.base import CommandParser

from evaluation.adapters.device_check import check_device
from evaluation.adapters.options import parse_device
from leaderboard.cli.base import SextantCommand, add_device_argument
from leaderboard.queue.hosting import use_sandbox


class Command(SextantCommand):
    help = "Check that a device computes what the plain path does, and print its speed. It downloads nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        add_device_argument(parser)

    def handle(self, *, device: str | None, **options: Any) -> None:
        checkup = check_device(parse_device(device), sandbox=use_sandbox())
        self._write("Device", f"{checkup.device_class}: {checkup.name}, timed in {checkup.dtype}")
        self._write("Sandbox", "bubblewrap" if use_sandbox() else "none")
        for comparison in checkup.comparisons:
            gap = f"{comparison.difference:.1e} a token (limit {comparison.tolerance:g})"
            self._write("Agrees" if comparison.agrees else "DIFFERS", f"{comparison.what}: {gap}")
        self._write("Matmul", f"{checkup.operations_per_second / 10**9:,.0f} GFLOP/s")
        fast, plain = checkup.fast_tokens_per_second, checkup.plain_tokens_per_second
        self._write("Engine", f"{fast:,.0f} prompt tokens a second on a small test network (plain path: {plain:,.0f})")
        checkup.require_agreement()

    def _write(self, label: str, text: str) -> None:
        self.stdout.write(f"{label:9}{text}")
