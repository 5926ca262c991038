from allauth.socialaccount import admin as social
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.http import HttpRequest

from leaderboard.accounts.models import ApiToken, User

admin.site.register(User, UserAdmin)
# The GitHub app comes from the environment, and its tokens are not kept.
admin.site.unregister([social.SocialApp, social.SocialToken])


@admin.register(ApiToken)
class ApiTokenAdmin(admin.ModelAdmin):
    list_display = ["__str__", "user", "created_at"]
    readonly_fields = ["user", "prefix", "created_at"]
    search_fields = ["user__username", "prefix"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False
