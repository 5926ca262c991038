"""Change what is stored of a run, after rescoring or an upgrade."""

from dataclasses import dataclass
from typing import Any, Self

from django.db import transaction

from evaluation.analysis.summary import SUMMARY_VERSION
from evaluation.formats.record import RunRecord
from evaluation.formats.schema import RunHeader
from leaderboard.runs.boards import lock_board
from leaderboard.runs.models import Board, Run
from leaderboard.runs.prediction_rows import PredictionRows, update_predictions
from leaderboard.runs.storage import record_of, why_unranked
from leaderboard.runs.summaries import Summary, categories_in


@dataclass(frozen=True)
class Rewrite:
    """What makes a stored run that of a record with the same questions. It is worked out before any lock is taken."""

    run_id: int
    sha256: str
    summary: Summary
    changes: list[tuple[Any, ...]]

    @classmethod
    def of(cls, run: Run, record: RunRecord) -> Self:
        summary = Summary.of(record, categories_in(run.board.suite))
        return cls(run.pk, record.sha256, summary, PredictionRows.of(record).changes_to(run))

    def apply(self, board: Board) -> None:
        """The board must be locked."""
        run, header = Run.objects.get(pk=self.run_id), RunHeader.model_validate_json(self.summary.fields["record"])
        run.sha256, run.unranked_reason = self.sha256, why_unranked(header, board, run)
        self.summary.save(run)
        update_predictions(self.changes)


def refresh_summaries() -> None:
    """Bring what an earlier release derived from its runs up to date. The records stay as they are."""
    for run_id in list(Run.objects.filter(summary_version__lt=SUMMARY_VERSION).values_list("id", flat=True)):
        run = Run.objects.get(pk=run_id)
        rewrite = Rewrite.of(run, record_of(run))
        with transaction.atomic():
            lock_board(run.board)
            # A run that was rescored in the meantime is up to date.
            if unchanged := Run.objects.filter(pk=run_id, sha256=run.sha256).first():
                rewrite.summary.save(unchanged)
                update_predictions(rewrite.changes)
