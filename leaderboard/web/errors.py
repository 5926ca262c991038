"""The API's error shape, for answers that are made outside its views."""

from django.http import JsonResponse


def error_response(status: int, code: str, detail: str, retry_seconds: int | None = None) -> JsonResponse:
    headers = {"Retry-After": str(retry_seconds)} if retry_seconds else {}
    return JsonResponse({"code": code, "detail": detail, "fields": {}}, status=status, headers=headers)
