from django.contrib import admin

from leaderboard.moderation.models import Action
from leaderboard.web.admin import ReadOnlyAdmin


@admin.register(Action)
class ActionAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "moderator", "kind", "run", "reason"]
    list_filter = ["kind"]
    list_select_related = ["run__model", "run__board__suite"]
