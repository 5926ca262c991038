from operator import attrgetter
from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from leaderboard.benchmarks.models import Instance, Scenario, SuiteVersion
from leaderboard.catalog.models import LanguageModel
from leaderboard.runs.gate import Part, may_see
from leaderboard.runs.models import Board, Prediction, Run
from leaderboard.web.admin import ReadOnlyAdmin


class _GatedAdmin(ReadOnlyAdmin):
    """Staff may read a hidden run here, in order to judge it. Not even they may read an open round."""

    # The field that holds questions, answers or a seed, and the path from a row to its board.
    text_field, board_path = "record", ""

    def get_exclude(self, request: HttpRequest, obj: Any = None) -> list[str]:
        owner = attrgetter(self.board_path)(obj) if obj and self.board_path else obj
        return [self.text_field] if owner and not may_see(request.user, Part.TEXT, owner) else []


@admin.register(LanguageModel)
class LanguageModelAdmin(ReadOnlyAdmin):
    list_display = ["name", "id", "variant", "parameters", "licence"]
    list_filter = ["chat", "dtype", "source"]
    search_fields = ["name", "id", "revision"]


@admin.register(SuiteVersion)
class SuiteVersionAdmin(_GatedAdmin):
    list_display = ["name", "version", "status", "is_private", "is_sealed", "content_hash"]
    text_field = "definition"


@admin.register(Scenario)
class ScenarioAdmin(ReadOnlyAdmin):
    list_display = ["title", "name", "suite", "licence"]
    list_filter = ["suite"]


@admin.register(Instance)
class InstanceAdmin(ReadOnlyAdmin):
    list_display = ["key", "scenario", "group", "cluster"]
    list_filter = ["scenario"]
    search_fields = ["key"]


@admin.register(Board)
class BoardAdmin(ReadOnlyAdmin):
    list_display = ["suite", "protocol", "scoring_version", "generation"]


@admin.register(Run)
class RunAdmin(_GatedAdmin):
    list_display = ["model", "board", "finished_at", "unranked_reason", "is_hidden", "notice"]
    list_filter = ["board"]
    list_select_related = ["model", "board__suite"]
    search_fields = ["model__name"]
    board_path = "board"


@admin.register(Prediction)
class PredictionAdmin(_GatedAdmin):
    list_display = ["instance", "perturbation", "run", "accuracy"]
    list_select_related = ["instance", "run__model", "run__board__suite"]
    search_fields = ["instance__key", "run__model__name"]
    show_full_result_count = False
    board_path = "run.board"
