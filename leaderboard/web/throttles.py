"""How often a user, or an address without one, may call the API or export a table."""

import math
import threading
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.cache import caches
from django.http import HttpRequest, HttpResponse
from rest_framework import permissions, throttling

from leaderboard.web.clients import client_address
from leaderboard.web.errors import error_response

# DRF reads a count and writes it back, so simultaneous requests would count as one.
_counting = threading.Lock()


class ApiThrottle(throttling.SimpleRateThrottle):
    scope = "api"

    def __init__(self) -> None:
        self.cache = caches["throttles"]
        super().__init__()

    def get_rate(self) -> str:
        return settings.SEXTANT_RATES[str(self.scope)]

    def get_cache_key(self, request: Any, view: Any) -> str:
        return f"{self.scope}:{request.user.pk or client_address(request)}"

    def allow_request(self, request: Any, view: Any) -> bool:
        # Finding the user may query the database, which must not happen under the lock.
        self.get_cache_key(request, view)
        with _counting:
            return super().allow_request(request, view)


class SubmitThrottle(ApiThrottle):
    """Counts only what changes something, so that following a submission cannot use the rate up."""

    scope = "submit"

    def allow_request(self, request: Any, view: Any) -> bool:
        return request.method in permissions.SAFE_METHODS or super().allow_request(request, view)


class ExportThrottle(ApiThrottle):
    scope = "export"


def throttle_exports(answer: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.META.get("QUERY_STRING") and request.GET.get("format") and not request.path.startswith("/api/"):
            throttle = ExportThrottle()
            if not throttle.allow_request(request, None):
                seconds = math.ceil(throttle.wait() or 1)
                return error_response(429, "throttled", f"Too many exports. Try again in {seconds} s.", seconds)
        return answer(request)

    return middleware
