from django.urls import path

from leaderboard.moderation import views

urlpatterns = [
    path("moderation/", views.log_page, name="moderation"),
    path("moderation/reports/", views.complaints_page, name="reports"),
    path("moderation/runs/<int:run_id>/", views.run_page, name="moderate-run"),
    path("runs/<int:run_id>/report/", views.complaint_page, name="report-run"),
]
