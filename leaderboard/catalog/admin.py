from django.contrib import admin

from leaderboard.catalog.models import LanguageModel
from leaderboard.web.admin import ReadOnlyAdmin


@admin.register(LanguageModel)
class LanguageModelAdmin(ReadOnlyAdmin):
    list_display = ["name", "id", "variant", "parameters", "licence"]
    list_filter = ["chat", "dtype", "source"]
    search_fields = ["name", "id", "revision"]
