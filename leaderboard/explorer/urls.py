from django.urls import include, path, re_path

from leaderboard.explorer import api
from leaderboard.explorer.views import disagreements, instance, predictions, scenario

_OF_A_BOARD = [
    path("scenarios/<str:name>/", scenario.scenario_page, name="scenario"),
    # PostgreSQL cannot be asked for a NUL.
    re_path(r"^scenarios/(?P<name>[^/]+)/instances/(?P<key>[^\x00]+)/$", instance.instance_page, name="instance"),
    path("compare/disagreements/", disagreements.disagreements_page, name="disagreements"),
]

urlpatterns = [
    path("boards/<str:suite>/", include(_OF_A_BOARD)),
    path("runs/<int:run_id>/predictions/", predictions.predictions_page, name="predictions"),
    path("api/v1/runs/<int:id>/predictions/", api.PredictionList.as_view(), name="api-predictions"),
]
