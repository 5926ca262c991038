from django.urls import path, re_path

from leaderboard.boards.api import boards, catalog, comparisons, predictions, runs, scenarios

urlpatterns = [
    path("boards/", boards.BoardList.as_view(), name="api-boards"),
    path("boards/<str:suite>/", boards.BoardRows.as_view(), name="api-board"),
    path("boards/<str:suite>/comparison/", comparisons.Compare.as_view(), name="api-comparison"),
    path("models/", catalog.ModelList.as_view(), name="api-models"),
    re_path(r"^models/(?P<id>[0-9a-f]{12})/$", catalog.ModelDetail.as_view(), name="api-model"),
    path("scenarios/", scenarios.ScenarioList.as_view(), name="api-scenarios"),
    path("scenarios/<int:id>/", scenarios.ScenarioDetail.as_view(), name="api-scenario"),
    path("runs/", runs.RunList.as_view(), name="api-runs"),
    path("runs/<int:id>/", runs.RunDetail.as_view(), name="api-run"),
    path("runs/<int:id>/predictions/", predictions.PredictionList.as_view(), name="api-predictions"),
]
