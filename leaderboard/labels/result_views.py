"""The public pages: what the labels say of a scenario, and how one run's corrected score comes about."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.explorer.access import run_with_pages
from leaderboard.labels import tables
from leaderboard.labels.labellers import may_label
from leaderboard.labels.samples import labelled_runs
from leaderboard.web.errors import Missing
from leaderboard.web.pages import respond


@require_safe
def scenario_page(request: HttpRequest, suite: str, name: str) -> HttpResponse:
    viewed = ViewedBoard.named(request, suite, "scenarios")
    scenario = viewed.scenario(name)
    rows = sorted(viewed.state.apply(viewed.standings.ranked), key=lambda row: -row.headline["scenarios"][name])
    runs = labelled_runs(viewed.board, scenario, [row.run for row in rows])
    context = {
        "viewed": viewed,
        "scenario": scenario,
        "scenario_url": viewed.board.url("scenario", name),
        "label_url": may_label(request.user) and viewed.shows_text and viewed.board.url("label", name),
        "table": tables.score_table(viewed, scenario, rows, runs),
        "agreement": tables.agreement_table(runs.values()),
    }
    return respond(request, "labels/scenario.html", context)


@require_safe
def counts_page(request: HttpRequest, run_id: str, name: str) -> HttpResponse:
    subject = run_with_pages(request, run_id)
    run, viewed = subject.run, subject.viewed
    scenario, labels_url = viewed.scenario(name), run.board.url("scenario-labels", name)
    if not (labelled := labelled_runs(run.board, scenario, [run]).get(run.pk)):
        raise Missing(tables.NO_LABELS, [(f"The labels of {scenario.title}", labels_url)])
    context = {
        "viewed": viewed,
        "run": run,
        "scenario": scenario,
        "labels_url": labels_url,
        "labelled": labelled,
        "needed": tables.NEEDED,
        "counts": tables.counts_table(labelled),
        "agreement": tables.agreement_table([labelled]),
        "differences": viewed.shows_text and tables.differences_table(run, scenario, labelled),
    }
    return respond(request, "labels/counts.html", context)
