"""A board's complete runs, held in memory for as long as its generation lasts."""

import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
from django.http import Http404

from evaluation import metrics
from evaluation.statistics.intervals import Estimate
from evaluation.statistics.ranks import Contest
from evaluation.statistics.resampling import Floats
from evaluation.statistics.weighting import adds_noise
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.catalog.labels import distinct_labels
from leaderboard.catalog.models import LanguageModel
from leaderboard.runs.gate import ranked_runs
from leaderboard.runs.models import BULKY, Board, Protocol, Run
from leaderboard.runs.summaries import unpack_floats


class Figures:
    """The large part of a row. It outlasts a generation, so a new run costs one read and not a whole board's."""

    def __init__(self, headline: dict[str, Any], draws: bytes, dimensions: Sequence[str]) -> None:
        self.headline = headline
        self.draws = unpack_floats(draws).reshape(len(dimensions), -1)
        self.noisy = adds_noise(self.draws)
        self.scores = np.array([headline["dimensions"][name]["value"] for name in dimensions])
        self.steps = np.array([headline["steps"][name] for name in dimensions])


@dataclass(frozen=True, eq=False)
class Row:
    run: Run
    model: LanguageModel
    figures: Figures
    # Its place among the ranked rows. A baseline has none.
    position: int | None
    # Its model's name, with as much more as tells it from the other rows.
    label: str

    @cached_property
    def url(self) -> str:
        return self.run.get_absolute_url()

    @cached_property
    def dated(self) -> date:
        """When the model was published or, where that is unknown, evaluated."""
        return self.model.released or self.run.finished_at.date()

    @cached_property
    def headline(self) -> dict[str, Any]:
        return self.figures.headline

    def estimate(self, part: str, name: str) -> Estimate | None:
        found = self.headline[part].get(name)
        return found and Estimate(**found)

    def estimate_of(self, name: str) -> Estimate | None:
        """The overall score, or a dimension's."""
        return Estimate(**self.headline["overall"]) if name == "overall" else self.estimate("dimensions", name)


class Standings:
    def __init__(self, board: Board, earlier: "Standings | None" = None) -> None:
        self.generation: int = board.generation
        self.dimensions = list(board.suite.spec.dimensions)
        self.weights: Floats = np.array([one.weight for one in board.suite.spec.dimensions.values()])
        self._figures: dict[tuple[str, int], Figures] = {}
        runs = self._read(board, earlier._figures if earlier and earlier.dimensions == self.dimensions else {})
        listed = sorted(runs, key=lambda run: (-runs[run].headline["overall"]["value"], run.model.name, run.model_id))
        ranked = [run for run in listed if not run.model.is_baseline]
        labels = distinct_labels([run.model for run in listed])
        # Best first.
        self.rows = [Row(run, run.model, runs[run], place, labels[run.model_id]) for place, run in enumerate(ranked)]
        # Reference rows, which take no rank and move nobody's.
        self.baselines = [
            Row(run, run.model, runs[run], None, labels[run.model_id]) for run in listed if run.model.is_baseline
        ]
        self.by_run = {row.run.pk: row for row in (*self.rows, *self.baselines)}
        # Kept here by the first ranking with the suite's own weights that needs it.
        self.official_contest: Contest | None = None

    @cached_property
    def conditions(self) -> list[str]:
        """The conditions that efficiency was measured under, commonest first."""
        counts = Counter(measured["conditions"] for row in self.rows if (measured := row.headline["efficiency"]))
        return [name for name, _ in counts.most_common()]

    def efficiency(self, row: Row, field: str, conditions: str | None = None) -> float | None:
        """None unless it was measured under these conditions, or by default the commonest."""
        measured = row.headline["efficiency"]
        if not measured or measured["conditions"] != (conditions or next(iter(self.conditions), None)):
            return None
        return measured[field]

    @cached_property
    def win_rates(self) -> dict[Row, float | None]:
        names = sorted({name for row in self.rows for name in row.headline["scenarios"]})
        scores = [[row.headline["scenarios"].get(name) for name in names] for row in self.rows]
        return dict(zip(self.rows, metrics.get("mean_win_rate")([False] * len(names), scores), strict=True))

    def commonest(self, attribute: str) -> list[str]:
        """The values of a model's attribute on this board, for a filter to suggest."""
        return self._commonest[attribute]

    @cached_property
    def _commonest(self) -> dict[str, list[str]]:
        counts = {name: Counter(getattr(row.model, name) for row in self.rows) for name in ("licence", "organisation")}
        return {name: sorted(value for value, _ in one.most_common(100) if value) for name, one in counts.items()}

    def _read(self, board: Board, known: Mapping[tuple[str, int], Figures]) -> dict[Run, Figures]:
        runs = list(ranked_runs().filter(board=board).select_related("model").defer("headline", *BULKY))
        keys = {run.pk: (run.sha256, run.summary_version) for run in runs}
        self._figures = {key: known[key] for key in keys.values() if key in known}
        unread = Run.objects.filter(pk__in=[pk for pk, key in keys.items() if key not in known]).order_by()
        for pk, headline, draws in unread.values_list("pk", "headline", "draws").iterator(chunk_size=200):
            self._figures[keys[pk]] = Figures(headline, bytes(draws), self.dimensions)
        return {run: self._figures[keys[run.pk]] for run in runs if keys[run.pk] in self._figures}


# By board. They are too large to pass through Django's cache, which pickles.
held: dict[int, Standings] = {}
_reading = threading.Lock()


def standings_of(board: Board) -> Standings:
    if (standings := held.get(board.pk)) and standings.generation == board.generation:
        return standings
    with _reading:
        if not (standings := held.get(board.pk)) or standings.generation != board.generation:
            held[board.pk] = standings = Standings(board, standings)
        return standings


def find_board(boards: Sequence[Board], suite: str, version: str | None = None, protocol: str | None = None) -> Board:
    """The board that a URL names: by default the active version under the likelihood protocol."""
    named = [
        board
        for board in boards
        if board.suite.name == suite
        and board.protocol == (protocol or Protocol.LIKELIHOOD)
        and (not version or str(board.suite.version) == version)
    ]
    if not named:
        raise Http404(f"There is no such board. The boards are: {'; '.join(map(str, boards)) or 'none yet'}.")
    return max(named, key=lambda board: (board.suite.status == SuiteVersion.Status.ACTIVE, board.suite.version))
