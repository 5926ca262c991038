from django.http import HttpRequest, HttpResponse

from leaderboard.boards.caching import cached
from leaderboard.boards.choosing import MOST_MODELS, ModelChoice
from leaderboard.boards.comparison import Comparison
from leaderboard.boards.frame import Frame
from leaderboard.boards.standings import Row
from leaderboard.web.pages import respond

SUGGESTIONS = 200


@cached
def compare_page(request: HttpRequest, suite: str) -> HttpResponse:
    frame = Frame.named(request, suite, "compare")
    query = ModelChoice(frame, request.GET)
    rows: list[Row] = query("model")
    context = {
        "frame": frame,
        "query": query,
        "slots": [*(row.label for row in rows), *[""] * (MOST_MODELS - len(rows))],
        "suggestions": [row.label for row in (*frame.standings.rows[:SUGGESTIONS], *frame.standings.baselines)],
        "top": frame.board.url("compare", model=[row.model.id for row in frame.standings.rows[:2]]),
    }
    if len(rows) > 1:
        comparison = Comparison(frame, rows)
        context |= {"comparison": comparison, "charts": [comparison.by_dimension(), comparison.by_scenario()]}
    return respond(request, "results/compare.html", context)
