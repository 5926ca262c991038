"""A board's checkpoints, as a curve over training steps for each series."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle

from django.http import HttpRequest, HttpResponse

from evaluation.analysis.dimensions import title_of
from leaderboard.boards.caching import cached
from leaderboard.boards.cells import MODEL, difference_cell, model_cell, overall_cell
from leaderboard.boards.ranking_table.columns import dimension_column
from leaderboard.boards.rows import Row
from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.catalog.services import by_series
from leaderboard.web.charts import SERIES_COLOURS, Chart, sections
from leaderboard.web.pages import QueryForm, choice, respond
from leaderboard.web.tables import Cell, Column, Line, Table

_EMPTY = (
    "No ranked model on this board is a checkpoint. Give runs names that hold their steps, such as tiny-step500, "
    "or publish them with --series and --step."
)


@cached
def series_page(request: HttpRequest, suite: str) -> HttpResponse:
    viewed, query = ViewedBoard.named(request, suite, "series"), QueryForm(request.GET)
    every = by_series({row: row.model for row in viewed.state.apply(viewed.standings.ranked)})
    query.fields["series"] = choice(((name, name) for name in every), "Series", blank="All")
    query.fields["score"] = choice(((name, title_of(name)) for name in viewed.suite.dimensions), "Score", "Overall")
    dimension = query("score")
    lines = [
        line
        for (name, rows), colour in zip(every.items(), cycle(SERIES_COLOURS))
        if query("series") in (None, "", name)
        for line in _lines(viewed, name, rows, dimension, colour)
    ]
    title = title_of(dimension) if dimension else viewed.ranking.title
    change = "From the checkpoint above, on the same questions, and corrected for chance."
    columns = [
        Column("step", "Training step", kind="number", extras=("series",)),
        MODEL,
        Column("score", title, "With its 95% interval.", "score"),
        Column("change", "Change", change, "score", extras=("verdict",)),
    ]
    table = Table("checkpoints", f"{title} over training steps", columns, lines, empty=_EMPTY)
    note = "Bars are 95% intervals. Whether a change is real is tested in the table, question by question."
    chart = Chart(table, sections(table, "step", "score"), note)
    return respond(request, "boards/series.html", {"viewed": viewed, "query": query, "chart": chart})


def _lines(viewed: ViewedBoard, series: str, rows: Sequence[Row], dimension: str, colour: str) -> Iterator[Line]:
    contest = viewed.standings.dimension_contest(dimension, rows) if dimension else viewed.ranking.contest(rows)
    for index, row in enumerate(rows):
        if dimension:
            # This table has no column for a drop.
            score = replace(dimension_column(viewed.suite, dimension, raw=viewed.state.is_raw).cell(row), extras=())
        else:
            score = overall_cell(row, viewed.ranking)
        url = viewed.board.url("compare", model=[rows[index - 1].model.id, row.model.id])
        change = difference_cell(contest.difference(index, index - 1), url) if index else Cell()
        step = Cell(row.model.step, f"{row.model.step:,}", extras=(series,))
        yield Line([step, model_cell(row), score, change], section=series, colour=colour)
