from operator import attrgetter
from typing import Any

from django.contrib import admin
from django.http import HttpRequest


class ReadOnlyAdmin(admin.ModelAdmin):
    """The admin of rows that only Sextant's own services may write."""

    # Fields that would give an open round away, and the path from a row to its suite's `is_sealed`.
    sealed_fields: tuple[str, ...] = ()
    sealed_by = ""

    def get_exclude(self, request: HttpRequest, obj: Any = None) -> Any:
        is_sealed = obj and self.sealed_by and attrgetter(self.sealed_by)(obj)
        return self.sealed_fields if is_sealed else super().get_exclude(request, obj)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
