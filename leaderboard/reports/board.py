"""A board that is made straight from run records. Its Django objects are never saved, so it needs no database."""

from collections.abc import Iterable, Sequence
from itertools import product

from evaluation.analysis.findings import examine
from evaluation.analysis.summary import derive
from evaluation.formats.record import RunRecord
from evaluation.statistics.intervals import Estimate
from leaderboard.benchmarks.models import Scenario, SuiteVersion
from leaderboard.benchmarks.services import definition_of, scenarios_of
from leaderboard.boards.rows import Row, Rows
from leaderboard.boards.viewed_board import FindingsByRow, ScoresByRow, ViewedBoard, by_category
from leaderboard.catalog.models import LanguageModel
from leaderboard.catalog.services import catalog_fields
from leaderboard.runs.gate import OPERATOR
from leaderboard.runs.models import Board, Run


class RecordBoard(ViewedBoard):
    def __init__(self, records: Sequence[RunRecord]) -> None:
        first, suite = records[0].header, records[0].header.suite
        version = SuiteVersion(name=suite.name, version=suite.version, content_hash=first.suite_hash)
        version.definition, version.spec = definition_of(suite), suite
        super().__init__(Board(suite=version, protocol=first.protocol), OPERATOR)
        scenarios = scenarios_of(version)
        # Django hashes an object by its id, so each is given one.
        for number, scenario in enumerate(scenarios, 1):
            scenario.pk = number
        self.scenarios = by_category(scenarios)
        categories = {scenario.name: scenario.category for scenario in scenarios}
        summaries, self._resamples = {}, {}
        for number, record in enumerate(records, 1):
            header, derived = record.header, derive(record, categories)
            model = LanguageModel(id=header.model_id, **catalog_fields(header))
            run = Run(pk=number, board=self.board, model=model, finished_at=header.finished_at)
            run.header, self._resamples[number] = header, derived.resamples
            summaries[run] = derived.ranked_on(suite.dimensions)
        self.rows = Rows(self.board, summaries)
        # They are in the order in which they were given.
        self.records = dict(zip(self.rows.by_run.values(), records, strict=True))

    def scenario_scores(self, rows: Iterable[Row], scenarios: Iterable[Scenario]) -> ScoresByRow:
        pairs = product(rows, scenarios)
        return {(row, scenario): row.run.header.scores.scenarios[scenario.name] for row, scenario in pairs}

    def raw_scores(self, rows: Iterable[Row]) -> dict[tuple[Row, Scenario], tuple[Estimate, float]]:
        scored = self.scenario_scores(rows, self.scenarios.values())
        return {key: (scores.metrics["accuracy"], scores.chance) for key, scores in scored.items()}

    def resamples(self, rows: Iterable[Row], scenarios: Iterable[Scenario]) -> dict[tuple[Row, Scenario], bytes]:
        return {
            (row, scenario): self._resamples[row.run.pk][scenario.name] for row, scenario in product(rows, scenarios)
        }

    def findings(self, rows: Sequence[Row]) -> FindingsByRow:
        return {row: examine(self.suite, self.records[row].predictions) for row in rows}
