from typing import Any

from django.core.management.base import CommandParser

from evaluation.adapters.isolated.device_check import check_device
from evaluation.adapters.options import parse_device
from leaderboard.cli.base import SextantCommand, add_device_argument
from leaderboard.submissions.worker import use_sandbox


class Command(SextantCommand):
    help = "Check that a device computes what the plain path does, and print its speed. It downloads nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        add_device_argument(parser)

    def handle(self, *, device: str | None, **options: Any) -> None:
        report = check_device(parse_device(device), sandbox=use_sandbox())
        lines = [
            ("Device", f"{report.device_class}: {report.name}, {report.dtype} by default"),
            ("Sandbox", "bubblewrap" if use_sandbox() else "none"),
            *(
                (
                    "Agrees" if one.agrees else "DIFFERS",
                    f"{one.what}: {one.difference:.1e} a token (limit {one.tolerance:g})",
                )
                for one in report.comparisons
            ),
            ("Matmul", f"{report.operations_per_second / 10**9:,.0f} GFLOP/s"),
            (
                "Engine",
                f"{report.fast_tokens_per_second:,.0f} prompt tokens a second on a small test network "
                f"(plain path: {report.plain_tokens_per_second:,.0f})",
            ),
        ]
        for label, text in lines:
            self.stdout.write(f"{label:9}{text}")
        report.require_agreement()
