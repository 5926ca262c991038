"""What a report shows of one group of records."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.http import QueryDict

from evaluation.perturbations.base import PROMPT_KINDS
from leaderboard.boards import run_tables
from leaderboard.boards.cells import Palette, score_cell
from leaderboard.boards.comparison_tables import Comparison
from leaderboard.boards.difficulty import overall_by_level
from leaderboard.boards.model_choice import MOST_MODELS
from leaderboard.boards.prompt_studies import exhibits
from leaderboard.boards.ranking_table.charts import interval_chart, scenario_heat_map, trade_off
from leaderboard.boards.ranking_table.query import BoardQuery
from leaderboard.boards.rows import Row
from leaderboard.boards.scenario_scores import findings_of
from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.explorer.evidence import Questions
from leaderboard.reports.failures import failures_of
from leaderboard.web.charts import Chart, dots
from leaderboard.web.tables import Cell, Column, Line, Table


def section(viewed: ViewedBoard, named: Sequence[Row], prefix: str, examples: int) -> dict[str, Any]:
    """`named` is in the order of the command line. `prefix` keeps the ids of several sections apart."""
    query, questions = BoardQuery(viewed, QueryDict()), Questions(viewed.board, viewed.viewer)
    compared = sorted(named, key=lambda row: row.model.is_baseline)[:MOST_MODELS]
    # A comparison colours its own rows, so they come first, and keep their colours throughout.
    palette = Palette(dict.fromkeys([*compared, *query.rows]))
    comparison = Comparison(viewed, compared, is_linked=False) if len(compared) > 1 else None
    differences = [comparison.by_dimension(), comparison.by_scenario()] if comparison else []
    models = [row for row in query.rows if not row.model.is_baseline] or query.rows
    return {
        "viewed": viewed,
        "prefix": prefix,
        "ranking": query.table(query.rows).detached(prefix),
        "charts": [_detached(one, prefix) for one in _charts(query, palette)],
        "comparison": comparison,
        "differences": [_detached(one, f"{prefix}-compared") for one in differences],
        "failures": list(failures_of(viewed, models, questions, examples).items()),
        "examples": examples,
        "questions": questions,
        "runs": [(row, run_tables.matrix(viewed, row.run).detached(f"{prefix}-{row.model.id}")) for row in query.rows],
    }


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
    found = findings_of(palette.rows)
    charts += [overall_by_level(found, palette), *exhibits(query.viewed, PROMPT_KINDS, found, palette)]
    return [one for one in (charts if len(rows) > 1 else charts[1:]) if one.table.lines]


def _by_dimension(viewed: ViewedBoard, rows: Sequence[Row], palette: Palette) -> Chart:
    lines = [
        Line([Cell(name, name.capitalize()), *(score_cell(row.estimate_of(name)) for row in rows)])
        for name in viewed.suite.dimensions
    ]
    columns = [Column("dimension", "Dimension"), *map(palette.column, rows)]
    table = Table("dimensions", "Dimensions, with 95% intervals", columns, lines)
    return Chart(table, dots(table, "Chance-corrected score"))


def _detached(chart: Chart, prefix: str) -> Chart:
    table = chart.table.detached(prefix)
    if not chart.figure:
        return replace(chart, table=table)
    # A point's customdata is the address that a click on it leads to.
    traces = [{key: value for key, value in trace.items() if key != "customdata"} for trace in chart.figure["data"]]
    return replace(chart, table=table, figure=chart.figure | {"data": traces})
