from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from leaderboard.boards.viewed_board import ViewedBoard


def sealed_page(request: HttpRequest, viewed: ViewedBoard) -> HttpResponse:
    """In place of a page that would show an open round's questions, or a model's answers to them."""
    return render(request, "explorer/sealed.html", {"viewed": viewed}, status=403)
