"""What a report shows of one group of records."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from django.http import QueryDict

from evaluation.analysis.dimensions import title_of
from evaluation.analysis.recommendation import Recommendation
from evaluation.analysis.standings import Ranking
from evaluation.formats.record import RunRecord
from evaluation.formats.schema import Prediction
from evaluation.grading import PASS_MARK
from evaluation.instances import PROMPT_KINDS
from evaluation.running.scenario_scores import originals_of
from leaderboard.benchmarks.models import Scenario
from leaderboard.boards import run_tables
from leaderboard.boards.cells import Palette, mark_cell, score_cell
from leaderboard.boards.comparison_tables import ComparisonTables
from leaderboard.boards.model_choice import MOST_MODELS
from leaderboard.boards.prompt_studies import study_charts
from leaderboard.boards.ranking_table.charts import interval_chart, scenario_heat_map, trade_off
from leaderboard.boards.ranking_table.query import BoardQuery
from leaderboard.boards.rows import Row
from leaderboard.boards.sub_groups import overall_by_level
from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.explorer.evidence import Evidence
from leaderboard.explorer.questions import Questions
from leaderboard.reports.board import RecordBoard
from leaderboard.reports.recommendation import choices_table
from leaderboard.reports.replies import for_page, reply_rows
from leaderboard.web.charts import Chart, dots
from leaderboard.web.tables import Cell, Column, Line, Table

# A run's mean mark on each original, by scenario and instance id.
Marks = dict[tuple[str, str], float]


@dataclass(frozen=True)
class Failures:
    """The questions of one scenario that a run got wrong."""

    scenario: Scenario
    wrong: int
    asked: int
    # Each comes with the label and the mark of every other model.
    examples: Sequence[tuple[Evidence, Sequence[tuple[str, Cell]]]]


def section(viewed: RecordBoard, prefix: str, examples: int) -> dict[str, Any]:
    """`prefix` keeps the ids of several sections apart."""
    query = BoardQuery(viewed, QueryDict())
    questions = {row: Questions(viewed.board, viewed.viewer, row.run.header.experiment) for row in viewed.records}
    compared = sorted(viewed.records, key=lambda row: row.is_baseline)[:MOST_MODELS]
    # A comparison colours its own rows, so they come first, and keep their colours throughout.
    palette = Palette(dict.fromkeys([*compared, *query.rows]))
    comparison = ComparisonTables(viewed, compared, is_linked=False) if len(compared) > 1 else None
    differences = [comparison.by_dimension(), comparison.by_scenario()] if comparison else []
    models = [row for row in query.rows if not row.is_baseline] or query.rows
    marks = {row: _marks(record) for row, record in viewed.records.items() if row in models}
    failures = [(row, _failures(viewed, row, marks, questions[row], examples)) for row in models]
    recommendation, replies = Recommendation(Ranking(viewed.standings), viewed.records), reply_rows(viewed.records)
    return {
        "viewed": viewed,
        "recommendation": recommendation,
        "choices": choices_table(recommendation, viewed.records).detached(prefix),
        "replies": replies,
        "replies_data": for_page(replies, (name for name, scenario in viewed.scenarios.items() if scenario.harmful)),
        "prefix": prefix,
        "ranking": query.table(query.rows).detached(prefix),
        "charts": [_detached(chart, prefix) for chart in _charts(query, palette)],
        "comparison": comparison,
        "differences": [_detached(chart, f"{prefix}-compared") for chart in differences],
        "failures": failures,
        "examples": examples,
        "lacks_data": any(asked.lacks_data for asked in questions.values()),
        "runs": [(row, run_tables.matrix(viewed, row.run).detached(f"{prefix}-{row.model.id}")) for row in query.rows],
    }


def _marks(record: RunRecord) -> Marks:
    repeats = defaultdict(list)
    for original in originals_of(record.predictions):
        repeats[original.scenario, original.instance_id].append(original.scores["accuracy"])
    return {key: fmean(marks) for key, marks in repeats.items()}


def _failures(
    viewed: RecordBoard, row: Row, marks: dict[Row, Marks], questions: Questions, count: int
) -> list[Failures]:
    """Up to `count` examples a scenario: first those that most other models got right, then the most confident."""

    def rivals(prediction: Prediction) -> dict[Row, float]:
        return {rival: marks[rival][prediction.scenario, prediction.instance_id] for rival in marks if rival != row}

    def interest(prediction: Prediction) -> tuple[int, float]:
        return sum(mark > PASS_MARK for mark in rivals(prediction).values()), prediction.scores.get("confidence") or 0

    originals, failures = originals_of(viewed.records[row].predictions), []
    for name, scenario in viewed.scenarios.items():
        asked = [prediction for prediction in originals if prediction.scenario == name]
        if wrong := [prediction for prediction in asked if prediction.scores["accuracy"] <= PASS_MARK]:
            # A question that is wrong in several repeats is shown once.
            distinct = {prediction.instance_id: prediction for prediction in wrong}.values()
            examples = [
                (
                    questions.evidence(scenario, prediction, chat=row.model.chat),
                    [(rival.label, mark_cell(mark)) for rival, mark in rivals(prediction).items()],
                )
                for prediction in sorted(distinct, key=interest, reverse=True)[:count]
            ]
            failures.append(Failures(scenario, len(wrong), len(asked), examples))
    return failures


def _charts(query: BoardQuery, palette: Palette) -> list[Chart]:
    rows, overall = query.rows, query.offered["overall"]
    intervals = interval_chart(rows, overall, palette)
    charts = [
        replace(intervals, note="Two models can really differ although their intervals overlap."),
        _by_dimension(query.viewed, palette.rows or rows[:MOST_MODELS], palette),
        replace(scenario_heat_map(query.viewed, rows, palette, raw=False), note="0 is chance and 1 is perfect."),
    ]
    if len({row.model.parameters for row in rows} - {None, 0}) > 1:
        axes = query.axis("parameters"), overall
        charts.append(trade_off("trade-off", "Overall against size", axes, rows, rows, palette))
    findings = query.viewed.findings(palette.rows)
    charts += [overall_by_level(findings, palette), *study_charts(query.viewed, PROMPT_KINDS, findings, palette)]
    return [chart for chart in (charts if len(rows) > 1 else charts[1:]) if chart.table.lines]


def _by_dimension(viewed: ViewedBoard, rows: Sequence[Row], palette: Palette) -> Chart:
    lines = [
        Line([Cell(name, title_of(name)), *(score_cell(row.estimate(name, "unclipped")) for row in rows)])
        for name in viewed.suite.dimensions
    ]
    columns = [Column("dimension", "Dimension"), *map(palette.column, rows)]
    table = Table("dimensions", "Dimensions, with 95% intervals", columns, lines)
    return Chart(table, dots(table, "Chance-corrected score", marks_zero=True))


def _detached(chart: Chart, prefix: str) -> Chart:
    table = chart.table.detached(prefix)
    if not chart.figure:
        return replace(chart, table=table)
    # A point's customdata is the address that a click on it leads to.
    traces = [{key: value for key, value in trace.items() if key != "customdata"} for trace in chart.figure["data"]]
    return replace(chart, table=table, figure=chart.figure | {"data": traces})
