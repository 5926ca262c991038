"""A board as it stood, in the shape that the board's own table and charts read."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cached_property, lru_cache

from evaluation.statistics.intervals import Estimate
from leaderboard.boards.rows import Figures, Row, Standings
from leaderboard.boards.scenario_scores import corrected
from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.runs.gate import Viewer
from leaderboard.runs.models import BULKY, Board, Run
from leaderboard.snapshots.models import Snapshot


class FrozenStandings(Standings):
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        super().__init__(snapshot.board)

    def _read(self, board: Board, known: Mapping[tuple[str, int], Figures]) -> dict[Run, Figures]:
        unused = ["scenarios", *(f"run__{name}" for name in ("headline", *BULKY))]
        figures = {}
        for frozen in self._snapshot.runs.select_related("run__model").defer(*unused).iterator(chunk_size=200):
            # Of the run itself, only what never changes is shown: its model, its date and its address.
            frozen.run.notice = frozen.notice
            figures[frozen.run] = Figures(frozen.headline, bytes(frozen.draws), self.dimensions)
        return figures


class FrozenBoard(ViewedBoard):
    def __init__(self, snapshot: Snapshot, viewer: Viewer) -> None:
        super().__init__(snapshot.board, viewer)
        self._snapshot = snapshot

    @cached_property
    def standings(self) -> Standings:
        return _standings(self._snapshot, self._snapshot.created_at)

    def scenario_scores(self, rows: Iterable[Row], *, raw: bool) -> dict[tuple[int, int], Estimate]:
        stored = self._snapshot.runs.filter(run__in=[row.run.pk for row in rows]).values_list("run", "scenarios")
        return {
            (run_id, self.scenarios[name].pk): corrected(Estimate(**one["score"]), 0 if raw else one["chance"])
            for run_id, scenarios in stored
            for name, one in scenarios.items()
        }


@lru_cache(maxsize=4)
def _standings(snapshot: Snapshot, created_at: datetime) -> Standings:
    """The time is in the key because a database that is restored from a backup gives numbers out again."""
    return FrozenStandings(snapshot)
