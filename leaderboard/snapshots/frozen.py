"""A board as it stood, in the shape that the board's own table and charts read."""

from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache

from evaluation.analysis.summary import RunSummary
from evaluation.statistics.intervals import Estimate
from leaderboard.benchmarks.models import Scenario
from leaderboard.boards.rows import Row, Rows
from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.runs.gate import Viewer
from leaderboard.runs.models import BULKY
from leaderboard.snapshots.models import Snapshot


class FrozenBoard(ViewedBoard):
    def __init__(self, snapshot: Snapshot, viewer: Viewer) -> None:
        super().__init__(snapshot.board, viewer)
        self._snapshot, self.rows = snapshot, _rows(snapshot, snapshot.created_at)

    def raw_scores(self, rows: Iterable[Row]) -> dict[tuple[Row, Scenario], tuple[Estimate, float]]:
        stored = self._snapshot.runs.filter(run__in=[row.run.pk for row in rows]).values_list("run", "scenarios")
        return {
            (self.rows.by_run[run_id], self.scenarios[name]): (Estimate(**figures["score"]), figures["chance"])
            for run_id, scenarios in stored
            for name, figures in scenarios.items()
        }


@lru_cache(maxsize=4)
def _rows(snapshot: Snapshot, created_at: datetime) -> Rows:
    """The time is in the cache's key because a database that is restored from a backup gives numbers out again."""
    unused = ["scenarios", *(f"run__{name}" for name in ("headline", *BULKY))]
    summaries, dimensions = {}, snapshot.board.suite.weights
    for frozen in snapshot.runs.select_related("run__model").defer(*unused).iterator(chunk_size=200):
        # Of the run itself, only what never changes is shown: its model, its date and its address.
        frozen.run.notice = frozen.notice
        summaries[frozen.run] = RunSummary.unpack(frozen.headline, bytes(frozen.draws), dimensions)
    return Rows(snapshot.board, summaries)
