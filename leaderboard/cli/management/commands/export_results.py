from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from evaluation.data.files import written_whole
from evaluation.exchange.eee_export import Export, Items
from evaluation.formats.record import RunRecord
from evaluation.formats.withholding import public_record
from leaderboard.cli.base import SextantCommand
from leaderboard.cli.preparation import prepare_database
from leaderboard.imports.exporting import export_of
from leaderboard.runs.gate import OPERATOR, Part, may_see
from leaderboard.runs.models import Run


class Command(SextantCommand):
    help = "Write runs as Every Eval Ever 0.3: for each, an aggregate record and its samples."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("runs", nargs="+", metavar="RUN", help="a run's id on this site, or a record's folder")
        parser.add_argument(
            "--out", type=Path, default=Path(), metavar="DIR", help="where to put data/ (default: here)"
        )
        parser.add_argument(
            "--with-harmful", action="store_true", help="keep the replies that are withheld from the public"
        )

    def handle(self, *, runs: list[str], out: Path, with_harmful: bool, **options: Any) -> None:
        if any(map(str.isdecimal, runs)):
            prepare_database()
        for named in runs:
            export = self._stored(named, with_harmful) if named.isdecimal() else _recorded(Path(named), with_harmful)
            items = Items(export.header)
            try:
                paths = export.write(lambda path: written_whole(out / path), items)
            except OSError as error:
                raise CommandError(f"Cannot write to {out} ({error.strerror}).") from error
            for path in paths:
                self.stdout.write(str(out / path))
            for scenario, cause in items.missing.items():
                self.stderr.write(f"The samples of {scenario} have no input or reference. {cause}")

    def _stored(self, run_id: str, with_harmful: bool) -> Export:
        if len(run_id) > 18 or not (run := Run.objects.filter(pk=int(run_id)).first()):
            raise CommandError(f"This site has no run {run_id}. For a folder of that name, write ./{run_id}.")
        if not may_see(OPERATOR, Part.SCORES, run):
            raise CommandError(f"Run {run_id} is not exported. {run.why_unranked}")
        if not may_see(OPERATOR, Part.TEXT, run):
            self.stderr.write(f"The round of run {run_id} is open, so its samples are left out.")
        return export_of(run, OPERATOR, may_hold_harmful=with_harmful)


def _recorded(path: Path, with_harmful: bool) -> Export:
    record = RunRecord.load(path.parent if path.is_file() else path)
    record = record if with_harmful else public_record(record)
    return Export(record.header, record.predictions)
