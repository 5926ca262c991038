from django.core.exceptions import BadRequest
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt


@never_cache
def health(request: HttpRequest) -> JsonResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return JsonResponse({"status": "The database does not answer."}, status=503)
    return JsonResponse({"status": "ok"})


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    # Only Sextant's own refusals are worded for a visitor.
    cause = str(exception) if isinstance(exception, BadRequest) else ""
    return render(None, "400.html", {"cause": cause}, status=400)


@csrf_exempt
def unknown_route(request: HttpRequest) -> JsonResponse:
    detail = "There is no such route. /api/docs/ lists them."
    return JsonResponse({"code": "not_found", "detail": detail, "fields": {}}, status=404)
