"""Paging, parsing and the one error shape of the API."""

from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.http import Http404
from rest_framework import exceptions, pagination, parsers, serializers, views
from rest_framework.response import Response


class Pagination(pagination.PageNumberPagination):
    page_size = 50
    page_size_query_param = "page_size"
    max_page_size = 200


class ErrorSerializer(serializers.Serializer):
    code = serializers.CharField()
    detail = serializers.CharField(help_text="What went wrong, for a person to read.")

    def get_fields(self) -> dict[str, Any]:
        # A serializer has an attribute of this name, so it cannot be declared like the others.
        messages = serializers.ListField(child=serializers.CharField())
        return super().get_fields() | {"fields": serializers.DictField(child=messages)}


class JSONParser(parsers.JSONParser):
    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().parse(*args, **kwargs)
        except RecursionError as error:
            raise exceptions.ParseError("The JSON is nested too deeply.") from error


def handle_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Http404):
        error = exceptions.NotFound(*error.args[:1])
    if isinstance(error, RequestDataTooBig):
        error = exceptions.ParseError(f"The request is larger than {settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20} MB.")
    response = views.exception_handler(error, context)
    if response is None or not isinstance(error, exceptions.APIException):
        return response
    fields = error.detail if isinstance(error.detail, dict) else {}
    problems = [f"{name}: {' '.join(map(str, messages))}" for name, messages in fields.items()]
    response.data = {
        "code": error.default_code,
        "detail": " ".join(problems) or error.detail,
        "fields": fields,
    }
    return response
