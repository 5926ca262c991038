from django.urls import include, path, re_path

from leaderboard.snapshots import api, views

_OF_A_SNAPSHOT = [
    path("", views.snapshot_page, name="snapshot"),
    path("board/", views.board_page, name="snapshot-board"),
    path("diff/", views.diff_page, name="snapshot-diff"),
    path("archive.zip", views.download, name="snapshot-download"),
]

urlpatterns = [
    path("snapshots/", views.snapshots_page, name="snapshots"),
    re_path(r"^snapshots/(?P<number>[0-9]{1,9})/", include(_OF_A_SNAPSHOT)),
    path("api/v1/snapshots/", api.SnapshotList.as_view(), name="api-snapshots"),
    path("api/v1/snapshots/<int:id>/", api.SnapshotDetail.as_view(), name="api-snapshot"),
]
