from django.urls import path

from leaderboard.queue import metrics
from leaderboard.submissions import api, views

urlpatterns = [
    path("submit/", views.submit_page, name="submit"),
    path("submit/api/", views.submit_page, {"through_api": True}, name="submit-api"),
    path("queue/", views.queue_page, name="queue"),
    path("submissions/", views.submissions_page, name="submissions"),
    path("submissions/mine/", views.own_submissions_page, name="own-submissions"),
    path("submissions/<int:submission_id>/", views.submission_page, name="submission"),
    path("submissions/<int:submission_id>/cancel/", views.cancel_or_retry, {"action": "cancel"}, name="cancel"),
    path("submissions/<int:submission_id>/retry/", views.cancel_or_retry, {"action": "retry"}, name="retry"),
    path("watches/<int:watch_id>/stop/", views.stop_watching, name="stop-watching"),
    path("metrics", metrics.metrics, name="metrics"),
    path("api/v1/submissions/", api.Submissions.as_view(), name="api-submit"),
    path("api/v1/submissions/<int:submission_id>/", api.SubmissionDetail.as_view(), name="api-submission"),
    path("api/v1/submissions/<int:submission_id>/cancel/", api.Cancel.as_view(), name="api-cancel"),
    path("api/v1/submissions/<int:submission_id>/retry/", api.Retry.as_view(), name="api-retry"),
]
