"""Kinds of filter for the API's lists."""

from collections.abc import Sequence
from typing import Any

import django_filters
from django import forms
from django.db.models import Q, QuerySet


class IntegerFilter(django_filters.NumberFilter):
    field_class = forms.IntegerField


class ChoiceFilter(django_filters.ChoiceFilter):
    """Its error lists the choices."""

    def __init__(self, field_name: str, values: Sequence[str], **options: Any) -> None:
        messages = {"invalid_choice": f"Choose from: {', '.join(values)}."}
        super().__init__(field_name, choices=[(value, value) for value in values], error_messages=messages, **options)


class FlagFilter(ChoiceFilter):
    """Accepts only `true` or `false`. django-filter's own would silently ignore any other word."""

    def __init__(self, condition: Q, **options: Any) -> None:
        super().__init__("pk", ["true", "false"], **options)
        self._condition = condition

    def filter(self, queryset: QuerySet[Any], value: str) -> QuerySet[Any]:
        return queryset.filter(self._condition if value == "true" else ~self._condition) if value else queryset
