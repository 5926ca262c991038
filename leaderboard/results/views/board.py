from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from leaderboard.results.charts import interval_chart
from leaderboard.results.columns import board_columns
from leaderboard.results.models import Board
from leaderboard.results.standings import find_board, standings_of

FRONT_PAGE_SUITE = "quick"
ROWS_A_PAGE = 50
CHART_ROWS = 20
UNRANKED_SHOWN = 20


def board_page(request: HttpRequest, suite: str = FRONT_PAGE_SUITE) -> HttpResponse:
    board = find_board(suite, request.GET.get("version"), request.GET.get("protocol"))
    standings = standings_of(board)
    columns = {column.key: column for column in board_columns(board.suite.suite)}
    sort = request.GET.get("sort", "")
    if sort.removeprefix("-") not in columns:
        sort = "-overall"
    sorted_column, descending = columns[sort.removeprefix("-")], sort.startswith("-")
    rows = standings.sorted_by(sorted_column.key, descending=descending)
    page = Paginator(rows, ROWS_A_PAGE).get_page(request.GET.get("page"))
    charted = sorted_column if sorted_column.is_score else columns["overall"]
    scores = [(row.label, row.estimate(charted.key)) for row in page[:CHART_ROWS]]

    def next_sort(key: str) -> str:
        descends = not descending if key == sorted_column.key else columns[key].descends
        return f"-{key}" if descends else key

    context = {
        "board": board,
        "boards": Board.objects.select_related("suite"),
        "headings": [(column, next_sort(key)) for key, column in columns.items()],
        "sorted_column": sorted_column,
        "descending": descending,
        # The one column that a phone has room for.
        "shown_column": columns["overall"] if sorted_column.key == "model" else sorted_column,
        "page": page,
        "rows": [
            (
                row,
                standings.rank_range(row),
                [(name, one, row.drops.get(name)) for name, one in row.dimensions.items()],
            )
            for row in page
        ],
        "charted": charted,
        "chart": interval_chart(scores, f"{charted.title} score"),
        "unranked": board.runs.exclude(unranked_reason="").select_related("model").defer("record")[:UNRANKED_SHOWN],
    }
    return render(request, "results/board.html", context)
