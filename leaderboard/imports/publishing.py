"""Put a run that was made elsewhere on the board that asks its questions, where it is ranked."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import F

from evaluation.errors import RecordError
from evaluation.exchange.moving import asked_in
from evaluation.formats.record import RunRecord
from evaluation.formats.schema import RunHeader
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.benchmarks.services import active_suites
from leaderboard.catalog.models import LanguageModel
from leaderboard.catalog.services import place_in_series
from leaderboard.queue.remarking import marking_for
from leaderboard.runs.boards import lock_board
from leaderboard.runs.gate import Part, Viewer, active_suite, visible
from leaderboard.runs.models import Board, Run
from leaderboard.runs.storage import record_of


@dataclass(frozen=True)
class Publisher:
    name: str
    viewer: Viewer
    # The board's name. Without it, the board is found by the questions.
    board: str = ""
    # These replace what the models' names say of their place in a training run.
    series: str = ""
    step: int | None = None

    def prepared(self, record: RunRecord) -> RunRecord:
        """The record as its board marks it, under the publisher's name."""
        header = record.header
        if header.origin:
            raise RecordError(
                f"It comes from {header.origin.tool}, whose replies no board can mark. Use `sextant import_results`."
            )
        self._require_place(header)
        version = active_suite(self.board, self.viewer) if self.board else self._board_asking(header)
        # A run is the same one whoever publishes it, and whatever its file was called.
        same_run = {"model": header.model_id, "finished_at": header.finished_at, "board__protocol": header.protocol}
        if stored := Run.objects.filter(board__suite=version, imported_from="", **same_run).first():
            return record_of(stored)
        labelled = RunRecord(header.model_copy(update={"published_by": self.name}), record.predictions)
        try:
            with marking_for(version) as mark:
                return mark(labelled)
        except RecordError as error:
            raise RecordError(f"It does not fit {version}. {error}") from error

    def name_series(self, runs: Sequence[Run]) -> None:
        """Call it in the transaction that shows the runs."""
        if self.step is not None and len({run.model_id for run in runs}) > 1:
            raise RecordError("--step is for one checkpoint, and these records are of several models.")
        given = {"series": self.series, "step": self.step}
        if changes := {name: value for name, value in given.items() if value not in ("", None)}:
            models = LanguageModel.objects.filter(pk__in=[run.model_id for run in runs])
            models.update(**changes)
            if self.step is not None:
                models.filter(series="").update(series=F("name"))
            for board in Board.objects.filter(runs__model__in=models).distinct().order_by("pk"):
                lock_board(board)

    def _require_place(self, header: RunHeader) -> None:
        known = LanguageModel.objects.filter(pk=header.model_id, step__isnull=False)
        if self.series and self.step is None and place_in_series(header)["step"] is None and not known.exists():
            raise RecordError(f"The name {header.model.name} holds no training step. Give that with --step.")

    def _board_asking(self, header: RunHeader) -> SuiteVersion:
        """A suite with questions of its own is known by those, in any version, and any other by its name."""
        if questions := asked_in(header.suite):
            names = {name for name, asked in self._own_questions if asked == questions}
        else:
            names = {header.suite.name}
        boards = list(visible(self.viewer, Part.LISTING, active_suites()).filter(name__in=names))
        if not boards:
            raise RecordError(
                f"No board here asks the questions of {header.suite.name}. "
                "Make one with `sextant add_suite`, or name one with --board."
            )
        if len(boards) > 1:
            listed = ", ".join(board.name for board in boards)
            raise RecordError(f"Several boards ask its questions: {listed}. Name one with --board.")
        return boards[0]

    @cached_property
    def _own_questions(self) -> list[tuple[str, frozenset[object]]]:
        versions = SuiteVersion.objects.filter(wholesuite__isnull=False).exclude(status=SuiteVersion.Status.FOREIGN)
        return [(version.name, asked_in(version.spec)) for version in versions]
