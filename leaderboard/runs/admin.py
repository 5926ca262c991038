from django.contrib import admin

from leaderboard.runs.models import Board, Prediction, Run
from leaderboard.web.admin import ReadOnlyAdmin


@admin.register(Board)
class BoardAdmin(ReadOnlyAdmin):
    list_display = ["suite", "protocol", "scoring_version", "generation"]


@admin.register(Run)
class RunAdmin(ReadOnlyAdmin):
    list_display = ["model", "board", "finished_at", "unranked_reason", "is_hidden", "notice"]
    list_filter = ["board"]
    list_select_related = ["model", "board__suite"]
    search_fields = ["model__name"]
    sealed_fields, sealed_by = ("record",), "board.suite.is_sealed"


@admin.register(Prediction)
class PredictionAdmin(ReadOnlyAdmin):
    list_display = ["instance", "perturbation", "run", "accuracy"]
    list_select_related = ["instance", "run__model", "run__board__suite"]
    search_fields = ["instance__key", "run__model__name"]
    show_full_result_count = False
    sealed_fields, sealed_by = ("record",), "run.board.suite.is_sealed"
