"""A stored run as Every Eval Ever."""

from evaluation.exchange.eee_export import Export
from evaluation.formats.record import RunRecord
from leaderboard.runs.models import Run
from leaderboard.runs.services import record_of


def export_of(run: Run, site_url: str = "", *, samples: bool = True) -> Export:
    """An open round has no samples, which would give its questions away."""
    notes = {"imported_from": run.imported_from, "unranked_reason": run.unranked_reason, "flag": run.notice}
    record = record_of(run) if samples and not run.board.suite.is_sealed else RunRecord(run.header, ())
    return Export(record, notes, site_url, ran_here=not run.imported_from)
