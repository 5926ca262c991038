from dataclasses import replace

from django.http import HttpRequest, HttpResponse

from evaluation.adapters import speed_workload
from evaluation.analysis.efficiency import EFFICIENCY_FIGURES
from evaluation.analysis.standings import Ranking
from leaderboard.boards.caching import cached
from leaderboard.boards.cells import MODEL, Palette, pickable_model_cell
from leaderboard.boards.descriptions import EFFICIENCY
from leaderboard.boards.ranking_table.charts import trade_off
from leaderboard.boards.ranking_table.columns import efficiency_column, overall_column
from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.web.pages import QueryForm, choice, paged, respond
from leaderboard.web.tables import Cell, Column, Table

_PLACE = Column("place", "Rank", "By tokens a second. One timing gives no interval.", "number", css="rank kept")
_NONE = "No ranked run here was timed. Every submitted model is, as it loads."


@cached
def efficiency_page(request: HttpRequest, suite: str) -> HttpResponse:
    viewed = ViewedBoard.named(request, suite, "dimensions")
    standings = viewed.standings
    query = QueryForm(request.GET)
    query.fields["conditions"] = choice(((one, one) for one in standings.conditions), "Measured under")
    figures = {
        one.field: efficiency_column(
            standings,
            one.field,
            Column(one.field, one.title, one.description, "number"),
            higher_is_better=one.higher_is_better,
            conditions=query("conditions"),
        )
        for one in EFFICIENCY_FIGURES
    }
    speed, quality = figures["tokens_per_second"], overall_column(Ranking(standings))
    latency = figures["seconds_to_first_token"]
    timed = sorted((row for row in standings.ranked if speed.value(row) is not None), key=speed.value, reverse=True)
    page = paged(request, "ranking", timed)
    palette = Palette(page)
    shown = [speed, *(one for one in figures.values() if one is not speed and any(map(one.value, page))), quality]
    lines = [
        palette.line(row, [Cell(place), pickable_model_cell(row), *(one.cell(row) for one in shown)])
        for place, row in enumerate(page, page.start_index())
    ]
    columns = [_PLACE, MODEL, replace(speed.column, css="kept", order="descending"), *(one.column for one in shown[1:])]
    seconds = replace(latency, column=replace(latency.column, title="Seconds to the first token"))
    context = {
        "viewed": viewed,
        "query": query,
        "name": "efficiency",
        "meaning": EFFICIENCY,
        "workload": speed_workload,
        "conditions": query("conditions") or next(iter(standings.conditions), ""),
        "page": page,
        "table": Table("ranking", "Ranking by speed", columns, lines, "ranking", _NONE),
        "charts": [trade_off("latency", "Quality against latency", (seconds, quality), timed, list(page), palette)]
        if timed
        else [],
    }
    return respond(request, "boards/efficiency.html", context)
