from django.http import HttpRequest, HttpResponse

from evaluation import items
from evaluation.running.measures import in_order, measure_named
from evaluation.statistics.intervals import ALPHA
from evaluation.statistics.resampling import RESAMPLES
from leaderboard.boards import descriptions
from leaderboard.boards.caching import cached
from leaderboard.boards.frame import Frame
from leaderboard.boards.scenario_scores import summaries_of
from leaderboard.web.pages import respond


@cached
def methodology_page(request: HttpRequest, suite: str) -> HttpResponse:
    frame = Frame.named(request, suite, "methodology")
    scored = [metric for one in frame.suite.dimensions.values() for metric in one.metrics]
    summaries = summaries_of(list(frame.standings.by_run.values())[:1], frame.scenarios.values()).values()
    measured = in_order([*scored, *(name for one in summaries for name in one.metrics)])
    context = {
        "frame": frame,
        "tables": [
            descriptions.dimension_table(frame),
            descriptions.scenario_table(frame),
            descriptions.perturbation_table(frame),
            descriptions.measure_table({name: measure_named(name) for name in measured}),
        ],
        "level": f"{1 - ALPHA:.0%}",
        "resamples": RESAMPLES,
        "wording": items,
        "smallest": min((one.clusters for one in summaries), default=None),
        "judges_refusals": "harmful_refused" in scored,
        "has_dialect": any("dialect" in entry.perturbations for entry in frame.suite.scenarios),
        "has_public_data": any(one.code_url for one in frame.scenarios.values()),
    }
    return respond(request, "results/methodology.html", context)
