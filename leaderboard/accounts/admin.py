from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.http import HttpRequest

from leaderboard.accounts.models import ApiToken, User

admin.site.register(User, UserAdmin)


@admin.register(ApiToken)
class ApiTokenAdmin(admin.ModelAdmin):
    list_display = ["__str__", "user", "created_at"]
    readonly_fields = ["user", "prefix", "created_at"]
    search_fields = ["user__username", "prefix"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False
