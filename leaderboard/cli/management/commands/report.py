from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from evaluation.data.files import written_whole
from leaderboard.cli.base import SextantCommand, positive_int
from leaderboard.reports.groups import grouped, read_records
from leaderboard.reports.page import build_report


class Command(SextantCommand):
    help = "Write run records up as one page that opens from disk: ranking, charts, comparisons and failing examples."

    def add_arguments(self, parser: CommandParser) -> None:
        records = "a run record's folder, or a folder of those; the others are compared with the first"
        parser.add_argument("records", nargs="+", type=Path, metavar="RECORD", help=records)
        parser.add_argument("--out", type=Path, required=True, metavar="FILE.html", help="it is replaced if it exists")
        examples = "failing examples for each model and scenario (default: 3)"
        parser.add_argument("--examples", type=positive_int, default=3, metavar="N", help=examples)

    def handle(self, *, records: list[Path], out: Path, examples: int, **options: Any) -> None:
        # Without this check, a slip could overwrite a record.
        if out.suffix.lower() not in (".html", ".htm"):
            raise CommandError(f"--out must name an .html file, not {out}.")
        groups = grouped(read_records(records))
        report = build_report(groups, examples)
        try:
            with written_whole(out) as file:
                file.write(report.html.encode(errors="replace"))
        except OSError as error:
            raise CommandError(f"Cannot write {out} ({error.strerror}).") from error
        if len(groups) > 1:
            self.stderr.write(f"The records cannot all be compared, so the report has {len(groups)} sections.", str)
        if report.lacks_data:
            self.stderr.write("Some examples lack their prompts. `sextant fetch` gets the benchmark data.", str)
        self.stdout.write(f"Wrote {out}")
