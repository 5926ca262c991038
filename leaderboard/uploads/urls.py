from django.urls import path

from leaderboard.uploads import question_views, views

urlpatterns = [
    path("uploads/", views.uploads_page, name="uploads"),
    path("uploads/<int:upload_id>/", views.upload_page, name="upload"),
    path("uploads/<int:upload_id>/columns/", views.columns_page, name="upload-columns"),
    path("uploads/<int:upload_id>/discard/", views.discard, name="discard-upload"),
    path("uploads/boards/<str:suite>/visibility/", views.visibility_page, name="visibility"),
    path("uploads/boards/<str:suite>/questions/", question_views.questions_page, name="questions"),
    path("uploads/boards/<str:suite>/questions/<path:key>/", question_views.correction_page, name="correct-question"),
    path("uploads/boards/<str:suite>/suite.toml", question_views.suite_file, name="suite-file"),
]
