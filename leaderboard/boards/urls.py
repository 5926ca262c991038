from django.urls import include, path, re_path

from leaderboard.boards.views import board, compare, dimension, efficiency, methodology, model, scenario
from leaderboard.explorer.views import disagreements, instance, predictions

_OF_A_BOARD = [
    path("", board.board_page, name="board"),
    path("dimensions/", dimension.dimensions_page, name="dimensions"),
    path("dimensions/efficiency/", efficiency.efficiency_page, name="efficiency"),
    path("dimensions/<str:name>/", dimension.dimension_page, name="dimension"),
    path("scenarios/", scenario.scenarios_page, name="scenarios"),
    path("scenarios/<str:name>/", scenario.scenario_page, name="scenario"),
    # PostgreSQL cannot be asked for a NUL.
    re_path(r"^scenarios/(?P<name>[^/]+)/instances/(?P<key>[^\x00]+)/$", instance.instance_page, name="instance"),
    path("compare/", compare.compare_page, name="compare"),
    path("compare/disagreements/", disagreements.disagreements_page, name="disagreements"),
    path("methodology/", methodology.methodology_page, name="methodology"),
]

urlpatterns = [
    path("", board.board_page, name="home"),
    path("boards/<str:suite>/", include(_OF_A_BOARD)),
    re_path(r"^models/(?P<model_id>[0-9a-f]{12})/$", model.model_page, name="model"),
    re_path(r"^models/(?P<model_id>[0-9a-f]{12})/badge\.svg$", model.badge, name="badge"),
    path("runs/<int:run_id>/predictions/", predictions.predictions_page, name="predictions"),
    path("api/v1/", include("leaderboard.boards.api.urls")),
]
