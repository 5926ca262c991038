from django.urls import path, re_path

from leaderboard.results import api
from leaderboard.results.views.board import board_page
from leaderboard.results.views.model import model_page
from leaderboard.results.views.predictions import predictions_page

urlpatterns = [
    path("", board_page, name="home"),
    path("boards/<str:suite>/", board_page, name="board"),
    re_path(r"^models/(?P<model_id>[0-9a-f]{12})/$", model_page, name="model"),
    path("runs/<int:run_id>/predictions/", predictions_page, name="predictions"),
    path("api/v1/boards/", api.BoardList.as_view(), name="api-boards"),
    path("api/v1/boards/<str:suite>/", api.BoardRows.as_view(), name="api-board"),
    path("api/v1/runs/", api.RunList.as_view(), name="api-runs"),
]
