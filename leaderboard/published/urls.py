from django.urls import path

from leaderboard.published import views

urlpatterns = [
    path("published/", views.list_page, name="published"),
    path("published/<slug:name>/", views.board_page, name="published-board"),
    path("published/<slug:name>/<str:key>/", views.board_page, name="published-board"),
]
