"""A line in the JSON log for each request."""

import logging
import re
import time
from collections.abc import Callable

from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse

logger = logging.getLogger("leaderboard.requests")
# The rest of such a path is the key from a mailed link.
_MAILED_KEY = re.compile(r"^(/accounts/(?:password/reset/key|confirm-email)/).+", re.DOTALL)


def log_requests(answer: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    if settings.SEXTANT_LOG_FORMAT != "json":
        raise MiddlewareNotUsed

    def middleware(request: HttpRequest) -> HttpResponse:
        start = time.perf_counter()
        response = answer(request)
        fields = {
            "method": request.method,
            "path": _MAILED_KEY.sub(r"\1KEY/", request.path),
            "status": response.status_code,
            "ms": round((time.perf_counter() - start) * 1000, 1),
        }
        logger.info("%(method)s %(path)s %(status)s", fields, extra=fields)
        return response

    return middleware
