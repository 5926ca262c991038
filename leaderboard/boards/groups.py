"""Tables and charts of a scenario's sub-groups."""

from collections.abc import Sequence

from evaluation.formats.schema import GroupScore
from evaluation.scenarios.base import NO_GROUP
from evaluation.statistics.intervals import Estimate
from leaderboard.benchmarks.models import Scenario
from leaderboard.boards.cells import MODEL, Palette, model_cell, predictions_url, score_cell
from leaderboard.boards.rows import Row
from leaderboard.boards.scenario_scores import Summaries
from leaderboard.web.charts import Chart, dots, heat_map
from leaderboard.web.tables import Cell, Column, Line, Table

_FEW = "A sub-group has few questions, so read the intervals: noise alone makes gaps."


def group_heat_map(scenario: Scenario, rows: Sequence[Row], summaries: Summaries, palette: Palette) -> Chart | None:
    if not rows or not (groups := summaries[rows[0], scenario].groups):
        return None
    columns = [Column(name, name, f"{one.instances} questions.", "score") for name, one in groups.items()]
    lines = [
        palette.line(row, [model_cell(row), *(_cell(row, scenario, name, summaries) for name in groups)])
        for row in rows
    ]
    table = Table(f"groups-{scenario.name}", f"{scenario.title}, by {scenario.grouped_by}", [MODEL, *columns], lines)
    chance = summaries[rows[0], scenario].chance
    return Chart(table, heat_map(table), f"Raw scores, where chance is {chance:.2f}. {_FEW}")


def group_gaps(scenario: Scenario, summaries: Summaries, palette: Palette) -> Chart | None:
    rows = palette.rows
    if not rows or not (groups := summaries[rows[0], scenario].groups):
        return None
    lines = [
        Line([Cell(name), Cell(one.instances), *(_cell(row, scenario, name, summaries) for row in rows)])
        for name, one in groups.items()
        if name != NO_GROUP
    ]
    columns = [Column("group", "Group"), Column("questions", "Questions", kind="number"), *map(palette.column, rows)]
    table = Table(f"groups-{scenario.name}", f"Gaps between groups on {scenario.title}", columns, lines)
    return Chart(table, dots(table, "Score on the group's questions"), _FEW)


def plain(score: GroupScore) -> Estimate:
    return Estimate(value=score.value, low=score.low, high=score.high)


def _cell(row: Row, scenario: Scenario, group: str, summaries: Summaries) -> Cell:
    found = summaries[row, scenario].groups.get(group)
    return score_cell(found and plain(found), predictions_url(row.run.pk, scenario=scenario.name, group=group))
