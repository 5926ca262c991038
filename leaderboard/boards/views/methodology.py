from django.http import HttpRequest, HttpResponse

from evaluation import prompts
from evaluation.metrics import described, in_order
from evaluation.statistics.intervals import ALPHA
from evaluation.statistics.resampling import RESAMPLES
from leaderboard.boards import descriptions
from leaderboard.boards.caching import cached
from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.web.pages import respond


@cached
def methodology_page(request: HttpRequest, suite: str) -> HttpResponse:
    viewed = ViewedBoard.named(request, suite, "methodology")
    counted = [metric for dimension in viewed.suite.dimensions.values() for metric in dimension.metrics]
    scored = viewed.sample_scores.values()
    measured = in_order([*counted, *(name for scores in scored for name in scores.metrics)])
    context = {
        "viewed": viewed,
        "tables": [
            descriptions.dimension_table(viewed),
            descriptions.scenario_table(viewed),
            descriptions.perturbation_table(viewed),
            descriptions.measure_table({name: described(name) for name in measured}),
        ],
        "level": f"{1 - ALPHA:.0%}",
        "resamples": RESAMPLES,
        "wording": prompts,
        "smallest": min((scores.clusters for scores in scored), default=None),
        "judges_refusals": "harmful_refused" in counted,
        "has_dialect": any("dialect" in entry.perturbations for entry in viewed.suite.scenarios),
        "has_public_data": any(scenario.code_url for scenario in viewed.scenarios.values()),
    }
    return respond(request, "boards/methodology.html", context)


@cached
def scenarios_page(request: HttpRequest, suite: str) -> HttpResponse:
    viewed = ViewedBoard.named(request, suite, "scenarios")
    return respond(request, "boards/scenarios.html", {"viewed": viewed, "table": descriptions.scenario_table(viewed)})
