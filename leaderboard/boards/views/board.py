import math
from typing import Any

from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse

from evaluation.adapters import baselines
from evaluation.analysis.dimensions import title_of
from evaluation.analysis.leaders import Verdict
from leaderboard.boards.board_choice import board_title
from leaderboard.boards.caching import cached
from leaderboard.boards.cells import MODEL, Palette, model_extras
from leaderboard.boards.ranking_table.charts import interval_chart, scenario_heat_map, trade_off
from leaderboard.boards.ranking_table.query import BoardQuery
from leaderboard.boards.rows import Row
from leaderboard.boards.view_state import WEIGHT_PREFIX
from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.published.same_benchmarks import published_leaders
from leaderboard.runs.gate import Part, ranked_runs, visible
from leaderboard.runs.models import BULKY, Board
from leaderboard.web.pages import exports, paged, respond
from leaderboard.web.tables import Cell, Column, Line, Table

UNRANKED_SHOWN = 20
_STEPS = (1, 0.5, 0.1, 0.01)


@cached
def board_page(request: HttpRequest, suite: str = "") -> HttpResponse:
    viewed = ViewedBoard.named(request, suite, "board") if suite else ViewedBoard.front(request)
    boards, version = viewed.boards, viewed.board.suite
    active, newest = boards.active_version(version.name), boards.newest_with_results(version.name)
    context = board_context(request, viewed) | {
        "unranked": _unranked(request, viewed.board),
        "newer_version": active if active and active.place_in_line > version.place_in_line else None,
        "newest": newest,
        "published": published_leaders(viewed.scenarios),
        "newest_title": newest and board_title(newest),
        **_earlier_version(viewed),
    }
    return respond(request, "boards/board.html", context)


def _earlier_version(viewed: ViewedBoard) -> dict[str, Any]:
    """Where the models are that have not come along. An endpoint's run cannot be made again without its submitter."""
    if not (earlier := viewed.boards.before(viewed.board)):
        return {}
    ranked = ranked_runs().exclude(model__source=baselines.SOURCE)
    here = ranked.filter(board=viewed.board, model__name=OuterRef("model__name"))
    left = ranked.filter(~Exists(here.filter(model__endpoint=OuterRef("model__endpoint"))), board=earlier)
    return {"earlier": earlier, "left_behind": left.values("model__name", "model__endpoint").distinct().count()}


def board_context(request: HttpRequest, viewed: ViewedBoard) -> dict[str, Any]:
    """The table, controls and charts of the board's standings."""
    viewed.state = query = BoardQuery(viewed, request.GET)
    page = paged(request, "board", query.rows)
    # Links name the version, so that a shared one keeps its meaning when a newer one becomes active.
    pinned = {"version": str(viewed.suite.version), "protocol": viewed.board.protocol}
    context = {
        "viewed": viewed,
        "query": query,
        "page": page,
        "table": query.table(page),
        "sliders": _sliders(query),
        "column_choices": _column_choices(query),
        "presets": [(preset, query.preset_query(name, **pinned)) for name, preset in query.presets.items()],
        "suggestions": viewed.rows.suggestions,
    }
    if page and not exports(request, "board"):
        context |= _charts(query, list(page)) | _verdict(query)
    return context


def _verdict(query: BoardQuery) -> dict[str, Any]:
    verdict = Verdict(query.ranking, {row: row.size for row in query.passing if not row.is_baseline})
    tested = [verdict.lead.leader.model_id, verdict.lead.rival.model_id] if verdict.lead else []
    return {"verdict": verdict, "lead_url": tested and query.viewed.board.url("compare", model=tested)}


def _charts(query: BoardQuery, shown: list[Row]) -> dict[str, Any]:
    palette, by = Palette(shown), query.sorted_column
    across, up = query.axis(query("x") or query.usual_axis), query.axis(query("y") or "overall")
    title = f"{up.column.title} against {across.column.title.lower()}"
    dated = query.offered["published"], up
    charts = {
        "intervals": interval_chart(shown, by if by.column.kind == "score" else query.offered["overall"], palette),
        "heat_map": scenario_heat_map(query.viewed, shown, palette, raw=query.is_raw),
    }
    # One model trades nothing off against another.
    if len(query.viewed.standings.ranked) < 2:
        return charts
    return charts | {
        "trade_off": trade_off("trade-off", title, (across, up), query.rows, shown, palette),
        "over_time": trade_off("over-time", f"{up.column.title} over time", dated, query.rows, shown, palette),
    }


def _sliders(query: BoardQuery) -> dict[str, Any]:
    """Each stays where it was put. A browser would move a value that is off its steps or beyond its end."""
    official = {name: round(100 * share, 6) for name, share in query.viewed.board.suite.weights.items()}
    weights = {name: (query.weights or official).get(name, 0) for name in official}
    fitting = (step for step in _STEPS if all(round(weight / step, 6) % 1 == 0 for weight in weights.values()))
    return {
        "positions": [(WEIGHT_PREFIX + name, title_of(name), f"{weight:.9g}") for name, weight in weights.items()],
        "step": next(fitting, "any"),
        "top": max(100, math.ceil(max(weights.values()))),
    }


def _column_choices(query: BoardQuery) -> list[tuple[str, str, bool]]:
    optional = (offer for offer in query.offered.values() if offer.key not in ("model", "overall"))
    return [(offer.key, offer.column.title, offer in query.shown) for offer in optional]


def _unranked(request: HttpRequest, board: Board) -> Table:
    runs = visible(request.user, Part.LISTING, board.runs.exclude(unranked_reason="", is_hidden=False))
    runs = runs.select_related("model")
    runs, lines = runs.defer("headline", *BULKY), []
    for run in runs if exports(request, "unranked", is_first=False) else runs[:UNRANKED_SHOWN]:
        model = Cell(run.model.name, run.model.title, url=run.get_absolute_url(), extras=model_extras(run))
        lines.append(Line([model, Cell(run.why_unranked), Cell(run.finished_at.date())]))
    columns = [MODEL, Column("reason", "Why not", css="prose"), Column("finished", "Finished", kind="number")]
    return Table("unranked", "Runs that are not ranked", columns, lines)
