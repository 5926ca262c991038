"""An image or a sound. It is reached through a board that asks it, and never by its hash alone."""

from functools import lru_cache

from django.http import Http404, HttpRequest, HttpResponseBase
from django.views.decorators.http import require_safe
from whitenoise.middleware import WhiteNoiseMiddleware
from whitenoise.responders import StaticFile

from evaluation.data import media
from evaluation.errors import EvaluationError
from evaluation.messages import Media
from leaderboard.benchmarks import media_files
from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.explorer.questions import Questions
from leaderboard.web.admission import admit, unlimited
from leaderboard.web.errors import Missing


# One page shows dozens, so only the making of one counts against a visitor's pages.
@unlimited
@require_safe
def media_file(request: HttpRequest, suite: str, name: str, sha256: str) -> HttpResponseBase:
    viewed = ViewedBoard.named(request, suite)
    if not (shown := Questions(viewed.board, viewed.viewer).medium(viewed.scenario(name), sha256)):
        raise Http404
    if not media.is_stored(medium := shown.medium) and (refusal := admit(request)):
        return refusal
    lacking = Missing("This server lacks the file.", [(viewed.suite.title, viewed.board.get_absolute_url())])
    if shown.is_missing:
        raise lacking
    try:
        path = media_files.path_of(medium)
        # A cache must ask before it serves the file again, since its board can turn private.
        headers = {"Content-Type": _content_type(medium), "Cache-Control": "private, no-cache"}
    except EvaluationError as error:
        raise lacking from error
    # WhiteNoise answers for a range of bytes, without which a browser cannot seek in a sound.
    file = StaticFile(str(path), [*headers.items(), ("Accept-Ranges", "bytes")])
    return WhiteNoiseMiddleware.serve(file, request)


@lru_cache(maxsize=4096)
def _content_type(medium: Media) -> str:
    return media.content_type(medium.type, media.read(medium))
