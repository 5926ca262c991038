from django.contrib import admin

from leaderboard.benchmarks.models import Instance, Scenario, SuiteVersion
from leaderboard.web.admin import ReadOnlyAdmin


@admin.register(SuiteVersion)
class SuiteVersionAdmin(ReadOnlyAdmin):
    list_display = ["name", "version", "status", "is_private", "is_sealed", "content_hash"]
    sealed_fields, sealed_by = ("definition",), "is_sealed"


@admin.register(Scenario)
class ScenarioAdmin(ReadOnlyAdmin):
    list_display = ["title", "name", "suite", "licence"]
    list_filter = ["suite"]


@admin.register(Instance)
class InstanceAdmin(ReadOnlyAdmin):
    list_display = ["key", "scenario", "group", "cluster"]
    list_filter = ["scenario"]
    search_fields = ["key"]
