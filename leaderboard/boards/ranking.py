"""A board's rows under one weighting of its dimensions."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from evaluation.statistics.intervals import Estimate, around
from evaluation.statistics.ranks import Contest, Rank
from evaluation.statistics.resampling import RESAMPLES, Floats
from evaluation.statistics.weighting import weighted_estimate, weighted_step
from leaderboard.boards.rows import Figures, Row, Standings


def weighted_contest(runs: Sequence[Figures], values: Sequence[float], weights: Floats) -> Contest:
    shares = (np.array([one.noisy for one in runs]) * weights).astype(np.float32)
    draws = np.empty((len(runs), RESAMPLES + 1), dtype=np.float32)
    for one, share, total in zip(runs, shares, draws, strict=True):
        np.dot(share, one.draws, out=total)
    # Complete runs of one suite version have the same instances, and so the same steps.
    return Contest(values, draws[:, 1:], weighted_step(runs[0].steps, weights))


class Ranking:
    def __init__(self, standings: Standings, weights: Mapping[str, float] | None = None) -> None:
        """`weights` may be on any scale, and a dimension that they lack has none. By default they are the suite's."""
        self.standings = standings
        given = np.array([weights.get(name, 0) for name in standings.dimensions]) if weights else standings.weights
        self.is_official = np.allclose(given / given.sum(), standings.weights)
        self.weights = standings.weights if self.is_official else given / given.sum()
        self._estimates: dict[Row, Estimate] = {}

    @property
    def description(self) -> str:
        shares = zip(self.standings.dimensions, self.weights, strict=True)
        return ", ".join(f"{name} {weight:.0%}" for name, weight in shares if weight)

    def value(self, row: Row) -> float:
        return row.headline["overall"]["value"] if self.is_official else self._values[row]

    def estimate(self, row: Row) -> Estimate:
        if self.is_official:
            return Estimate(**row.headline["overall"])
        if row not in self._estimates:
            interval = weighted_estimate(row.figures.draws, self.weights)
            # The value is taken from the scores, since the draws are rounded to float32.
            self._estimates[row] = around(self.value(row), interval.low or 0, interval.high or 0)
        return self._estimates[row]

    def ranks(self, rows: Sequence[Row]) -> dict[Row, Rank]:
        """Each takes a comparison with every other run, so they are computed only for the rows shown."""
        ranked = {row: row.position for row in rows if row.position is not None}
        if not ranked:
            return {}
        contest = (self.is_official and self.standings.official_contest) or self.contest(self.standings.rows)
        if self.is_official:
            self.standings.official_contest = contest
        return dict(zip(ranked, contest.ranks(list(ranked.values())), strict=True))

    def contest(self, rows: Sequence[Row]) -> Contest:
        return weighted_contest([row.figures for row in rows], [self.value(row) for row in rows], self.weights)

    @cached_property
    def _values(self) -> dict[Row, float]:
        rows = list(self.standings.by_run.values())
        values = (np.array([row.figures.scores for row in rows]) @ self.weights).round(9)
        return dict(zip(rows, values.tolist(), strict=True))
