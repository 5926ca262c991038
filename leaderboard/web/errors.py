"""The answers to requests that fail: a page for a visitor, and the one JSON shape for the API."""

import errno
import sys
from typing import Any

from django import db
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt

_RETRY_SECONDS = 10


def error_response(
    status: int, code: str, detail: str, retry_seconds: int | None = None, *, replacing: Any = (), fields: Any = None
) -> JsonResponse:
    """If it is `replacing` another response, it keeps the headers that tell a client what to do next."""
    headers = {name: replacing[name] for name in ("Allow", "Retry-After", "WWW-Authenticate") if name in replacing}
    if retry_seconds:
        headers["Retry-After"] = str(retry_seconds)
    return JsonResponse({"code": code, "detail": detail, "fields": fields or {}}, status=status, headers=headers)


def is_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if _is_outage(exception):
        return server_error(request)
    # Only Sextant's own refusals are worded for a visitor.
    cause = str(exception) if isinstance(exception, BadRequest) else ""
    if is_api(request):
        return error_response(400, "bad_request", cause or "The request is malformed, or names an unknown host.")
    return render(None, "400.html", {"cause": cause}, status=400)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the exception, whether a view or a middleware raised it.

    The pages are rendered without the request, because naming its user takes the database.
    """
    if not _is_outage(sys.exception()):
        if is_api(request):
            return error_response(500, "server_error", "Something went wrong on our side. The cause is in the log.")
        return render(None, "500.html", status=500)
    cause = "The database does not answer, or the disk is full. Accepted submissions are kept. Try again shortly."
    if is_api(request):
        return error_response(503, "unavailable", cause, _RETRY_SECONDS)
    response = render(None, "503.html", {"cause": cause}, status=503)
    response["Retry-After"] = _RETRY_SECONDS
    return response


def _is_outage(error: BaseException | None) -> bool:
    if error is None:
        return False
    is_full_disk = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    # Saving a session reports any database error as a deleted session, so the earlier exceptions count too.
    return is_full_disk or isinstance(error, db.OperationalError | db.InterfaceError) or _is_outage(error.__context__)


@csrf_exempt
def unknown_route(request: HttpRequest) -> JsonResponse:
    return error_response(404, "not_found", "There is no such route. /api/docs/ lists them.")
