"""How often a user may call the API or export a table. A visitor is counted by their network address."""

import ipaddress
import math
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.cache import caches
from django.http import HttpRequest, HttpResponse
from rest_framework import permissions, throttling

from leaderboard.web.errors import error_response

# DRF reads a count and writes it back, so without this lock simultaneous requests would count as one.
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


def client_address(request: HttpRequest) -> str:
    """The address that limits are counted by. For IPv6 it is the /64, since one machine can use all of it."""
    candidates = [request.META.get("REMOTE_ADDR", "")]
    # Each proxy appends its peer. Whatever stands before those entries is the client's own claim.
    forwarded = request.META.get("HTTP_X_FORWARDED_FOR", "").split(",")
    if 0 < settings.SEXTANT_PROXY_COUNT <= len(forwarded):
        candidates.insert(0, forwarded[-settings.SEXTANT_PROXY_COUNT].strip())
    for candidate in candidates:
        with suppress(ValueError):
            address = ipaddress.ip_address(_without_port(candidate))
            if isinstance(address, ipaddress.IPv4Address):
                return str(address)
            return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False).network_address)
    return "unknown"


def _without_port(address: str) -> str:
    if address.startswith("["):
        return address[1:].partition("]")[0]
    return address.partition(":")[0] if address.count(":") == 1 else address
