from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from leaderboard.boards.frame import Frame


def sealed_page(request: HttpRequest, frame: Frame) -> HttpResponse:
    """In place of a page that would show an open round's questions, or a model's answers to them."""
    return render(request, "results/sealed.html", {"frame": frame}, status=403)
