from django.urls import path

from leaderboard.submissions import api, views

urlpatterns = [
    path("submit/", views.submit_page, name="submit"),
    path("submissions/", views.submissions_page, name="submissions"),
    path("submissions/<int:submission_id>/", views.submission_page, name="submission"),
    path("api/v1/submissions/", api.Submit.as_view(), name="api-submit"),
    path("api/v1/submissions/<int:submission_id>/", api.SubmissionDetail.as_view(), name="api-submission"),
]
