"""Score against difficulty."""

from collections.abc import Mapping

from evaluation.scenarios.base import BY_LEVEL
from evaluation.statistics.intervals import Estimate
from leaderboard.benchmarks.models import Scenario
from leaderboard.boards.cells import MODEL, Palette, model_cell, predictions_url
from leaderboard.boards.groups import plain
from leaderboard.boards.rows import Row
from leaderboard.boards.scenario_scores import Found, Summaries
from leaderboard.web.charts import Chart, sections
from leaderboard.web.tables import Cell, Column, Table


def overall_by_level(found: Found, palette: Palette) -> Chart:
    table = _table({row: found[row].levels for row in palette.rows}, palette, "Score, where 0 is chance")
    note = (
        "The mean over the tasks. A model that reasons falls as they grow; one that guesses stays on the dotted line."
    )
    return Chart(table, sections(table, "level", "score", level=0), note)


def scenario_by_level(scenario: Scenario, summaries: Summaries, palette: Palette) -> Chart | None:
    if scenario.grouped_by != BY_LEVEL or not palette.rows:
        return None
    scores = {row: {name: plain(one) for name, one in summaries[row, scenario].groups.items()} for row in palette.rows}
    table, chance = _table(scores, palette, "Score", scenario.name), summaries[palette.rows[0], scenario].chance
    return Chart(table, sections(table, "level", "score", level=chance), "Raw scores. The dotted line is chance.")


def _table(scores: Mapping[Row, Mapping[str, Estimate]], palette: Palette, title: str, scenario: str = "") -> Table:
    def url(row: Row, level: str) -> str:
        return predictions_url(row.run.pk, **({"scenario": scenario, "group": level} if scenario else {}))

    lines = [
        palette.line(row, [model_cell(row), Cell(level), Cell(score, url=url(row, level))], section=row.label)
        for row, levels in scores.items()
        for level, score in sorted(levels.items())
    ]
    columns = [MODEL, Column("level", "Level of difficulty"), Column("score", title, kind="score")]
    return Table("levels", "Accuracy against difficulty", columns, lines)
