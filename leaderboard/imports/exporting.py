"""Export a stored run in the format of Every Eval Ever."""

from evaluation.exchange.eee_export import Export
from leaderboard.runs.gate import Viewer
from leaderboard.runs.models import Run
from leaderboard.runs.reading import predictions_for


def export_of(run: Run, viewer: Viewer, site_url: str = "", *, may_hold_harmful: bool = True) -> Export:
    notes = {"imported_from": run.imported_from, "unranked_reason": run.unranked_reason, "flag": run.notice}
    predictions = predictions_for(run, viewer, may_hold_harmful=may_hold_harmful)
    return Export(run.header, predictions, notes, site_url, ran_here=not run.imported_from)
