"""Archives live in the database, which is all that a site's machines share, and are moved a piece at a time."""

import hashlib
import threading
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import IO

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.cache import get_conditional_response
from django.utils.http import content_disposition_header

from leaderboard.snapshots.models import Piece, Snapshot
from leaderboard.web.errors import error_response

PIECE_BYTES = 2**20


def store_pieces(file: IO[bytes], cuts: Sequence[int]) -> list[str]:
    """`cuts` runs from 0 to the file's size. Storing a piece again changes nothing, so this needs no transaction."""
    file.seek(0)
    hashes = []
    for start, end in pairwise(cuts):
        for offset in range(start, end, PIECE_BYTES):
            content = file.read(min(PIECE_BYTES, end - offset))
            hashes.append(sha256 := hashlib.sha256(content).hexdigest())
            if not Piece.objects.filter(pk=sha256).exists():
                Piece.objects.bulk_create([Piece(sha256, content)], ignore_conflicts=True)
    return hashes


def archive_of(snapshot: Snapshot) -> Iterator[bytes]:
    for sha256 in snapshot.pieces:
        yield bytes(Piece.objects.values_list("content", flat=True).get(pk=sha256))


# A slow client holds one of the web server's threads until it has the last byte, and pages need the others.
AT_ONCE = 4
WAIT_SECONDS = 2
_RETRY_SECONDS = 5
_turns = threading.BoundedSemaphore(AT_ONCE)


def archive_response(request: HttpRequest, snapshot: Snapshot) -> HttpResponseBase:
    # A cache must ask before it serves the archive again, since it can be withdrawn or turn private.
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
    """Yields nothing if no turn comes free. Once started, it gives its turn back even if it is only dropped."""
    if _turns.acquire(timeout=WAIT_SECONDS):
        try:
            yield b""
            yield from archive_of(snapshot)
        finally:
            _turns.release()
