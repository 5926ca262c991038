"""Serve an archive as a stream."""

import threading
from collections.abc import Iterator

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.cache import get_conditional_response
from django.utils.http import content_disposition_header

from leaderboard.snapshots.models import Snapshot
from leaderboard.snapshots.storage import archive_of
from leaderboard.web.errors import error_response

# A slow client holds one of the web server's threads until it has the last byte, and pages need the others.
AT_ONCE = 4
WAIT_SECONDS = 2
_RETRY_SECONDS = 5
_turns = threading.BoundedSemaphore(AT_ONCE)


def archive_response(request: HttpRequest, snapshot: Snapshot) -> HttpResponseBase:
    # No cache may serve it unasked, since it can be withdrawn or turn private.
    validators = {"ETag": f'"{snapshot.sha256}"', "Cache-Control": "private, no-cache"}
    headers = validators | {
        "Content-Type": "application/zip",
        "Content-Length": str(snapshot.size),
        "Content-Disposition": str(content_disposition_header(True, snapshot.file_name)),
    }
    head = HttpResponse(headers=headers)
    answer = get_conditional_response(request, etag=validators["ETag"], response=head)
    if answer is not head or request.method == "HEAD":
        return answer or head
    stream = _taking_a_turn(snapshot)
    if next(stream, None) is None:
        message = f"The site is serving {AT_ONCE} downloads. Try again in {_RETRY_SECONDS} s."
        return error_response(503, "unavailable", message, _RETRY_SECONDS)
    return StreamingHttpResponse(stream, headers=headers)


def _taking_a_turn(snapshot: Snapshot) -> Iterator[bytes]:
    """Empty if no turn comes free. Once started, it gives its turn back however it ends, even if it is just dropped."""
    if _turns.acquire(timeout=WAIT_SECONDS):
        try:
            yield b""
            yield from archive_of(snapshot)
        finally:
            _turns.release()
