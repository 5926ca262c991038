"""Where a page about a run's replies stops: at another tool's run, or at an open round."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.explorer.viewed_run import ViewedRun, find_run
from leaderboard.web.errors import Missing


def run_with_pages(request: HttpRequest, number: str) -> ViewedRun:
    if (run := find_run(request.user, number)).is_foreign:
        raise Missing(f"Another tool scored run {run.pk}.", [("Its results", run.get_absolute_url())])
    return ViewedRun(request, run)


def sealed_page(request: HttpRequest, viewed: ViewedBoard) -> HttpResponse:
    """It stands in for a page that would show an open round's questions, or a model's answers to them."""
    return render(request, "explorer/sealed.html", {"viewed": viewed}, status=403)
