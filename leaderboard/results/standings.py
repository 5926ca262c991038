"""A board's ranked runs, computed once for each generation."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from django.core.cache import cache
from django.http import Http404

from evaluation.formats.schema import Efficiency
from evaluation.statistics import ranks
from evaluation.statistics.intervals import Estimate
from evaluation.statistics.resampling import Floats
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.catalog.models import LanguageModel
from leaderboard.results.models import Board, Protocol, Run

CACHE_SECONDS = 3600


@dataclass(frozen=True)
class Row:
    # Its place in the standings' arrays, and its rank. A baseline has neither.
    position: int | None
    rank: int | None
    run_id: int
    model: LanguageModel
    # Whether another row has the same model name.
    has_namesake: bool
    overall: Estimate
    dimensions: dict[str, Estimate]
    drops: dict[str, Estimate]
    efficiency: Efficiency | None
    # Tokens a second, if that can be compared with the other rows'.
    speed: float | None

    @property
    def label(self) -> str:
        return f"{self.model.name} ({self.model.variant})" if self.has_namesake else self.model.name

    def estimate(self, column: str) -> Estimate:
        return self.overall if column == "overall" else self.dimensions[column]


@dataclass(frozen=True)
class Standings:
    # Best first.
    rows: Sequence[Row]
    # Reference rows, which take no rank and move nobody's.
    baselines: Sequence[Row]
    values: Floats
    resamples: Floats
    step: float

    def rank_range(self, row: Row) -> tuple[int, int] | None:
        """It takes a comparison with every other run, so it is computed only for the rows shown."""
        return None if row.position is None else ranks.rank_range(row.position, self.values, self.resamples, self.step)

    def measured_like(self, efficiency: Efficiency) -> list[tuple[Row, Efficiency]]:
        """The rows whose speed can be compared with this, fastest first."""
        alike = [
            (row, row.efficiency)
            for row in self.rows
            if row.efficiency and row.efficiency.conditions == efficiency.conditions
        ]
        return sorted(alike, key=lambda pair: -(pair[1].tokens_per_second or 0))

    def sorted_by(self, column: str, *, descending: bool) -> list[Row]:
        def key(row: Row) -> str | float:
            if column == "model":
                return row.model.name.casefold()
            if column in ("parameters", "speed"):
                return (row.speed if column == "speed" else row.model.parameters) or 0
            return row.estimate(column).value

        return sorted([*self.rows, *self.baselines], key=key, reverse=descending)


def find_board(suite: str, version: str | None = None, protocol: str | None = None) -> Board:
    """The board that a URL names: by default the active version under the likelihood protocol."""
    boards = [
        board
        for board in Board.objects.select_related("suite")
        if board.suite.name == suite
        and board.protocol == (protocol or Protocol.LIKELIHOOD)
        and (not version or str(board.suite.version) == version)
    ]
    if not boards:
        known = "; ".join(map(str, Board.objects.select_related("suite"))) or "none yet"
        raise Http404(f"There is no such board. The boards are: {known}.")
    return max(boards, key=lambda board: (board.suite.status == SuiteVersion.Status.ACTIVE, board.suite.version))


def standings_of(board: Board) -> Standings:
    key = f"standings:{board.pk}:{board.generation}"
    if (standings := cache.get(key)) is None:
        cache.set(key, standings := _compute(board), CACHE_SECONDS)
    return standings


def _compute(board: Board) -> Standings:
    complete = board.runs.filter(unranked_reason="").select_related("model").defer("record")
    listed = sorted(complete, key=lambda run: (-run.headline["overall"]["value"], run.model.name, run.model_id))
    runs = [run for run in listed if not run.model.is_baseline]
    dimensions = board.suite.suite.dimensions
    weights = np.array([dimension.weight for dimension in dimensions.values()])
    values = np.array([run.headline["overall"]["value"] for run in runs])
    names = Counter(run.model.name for run in runs)
    conditions = Counter(measured["conditions"] for run in runs if (measured := run.headline["efficiency"]))
    commonest = max(conditions, key=conditions.__getitem__, default=None)

    def row(run: Run, position: int | None = None) -> Row:
        efficiency = (measured := run.headline["efficiency"]) and Efficiency(**measured)
        return Row(
            position=position,
            rank=None if position is None else ranks.rank(position, values),
            run_id=run.pk,
            model=run.model,
            has_namesake=names[run.model.name] > 1,
            overall=Estimate(**run.headline["overall"]),
            dimensions={name: Estimate(**run.headline["dimensions"][name]) for name in dimensions},
            drops={name: Estimate(**drop) for name, drop in run.headline["drops"].items()},
            efficiency=efficiency,
            speed=efficiency.tokens_per_second if efficiency and efficiency.conditions == commonest else None,
        )

    resamples = [weights @ np.frombuffer(run.resamples, dtype="<f4").reshape(len(weights), -1) for run in runs]
    return Standings(
        rows=[row(run, position) for position, run in enumerate(runs)],
        baselines=[row(run) for run in listed if run.model.is_baseline],
        values=values,
        resamples=np.array(resamples),
        step=1 / min((run.clusters for run in runs), default=1),
    )
