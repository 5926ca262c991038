"""The operator's logo, which is a file of their own."""

import hashlib
from functools import cache
from typing import NamedTuple

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.http import Http404, HttpRequest, HttpResponse
from django.templatetags.static import static
from django.urls import reverse
from django.views.decorators.http import require_safe

from evaluation.data.paths import expanded
from leaderboard.web.admission import unlimited

_TYPES = {
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".webp": "image/webp",
}
_LARGEST_BYTES = 10**6


class Logo(NamedTuple):
    content: bytes
    content_type: str
    # It changes with the picture, so browsers may keep that for good.
    url: str


@cache
def read_logo(setting: str) -> Logo:
    file = expanded(setting)
    if not (content_type := _TYPES.get(file.suffix.lower())):
        raise ImproperlyConfigured(f"SEXTANT_SITE_LOGO must be a file whose name ends in one of: {', '.join(_TYPES)}.")
    try:
        if file.stat().st_size > _LARGEST_BYTES:
            raise ImproperlyConfigured(f"SEXTANT_SITE_LOGO names {file}, which is larger than the limit of 1 MB.")
        content = file.read_bytes()
    except OSError as error:
        raise ImproperlyConfigured(f"SEXTANT_SITE_LOGO cannot be read ({error.strerror}): {file}") from None
    return Logo(content, content_type, reverse("logo", query={"v": hashlib.sha256(content).hexdigest()[:12]}))


def site_identity() -> dict[str, str]:
    logo = read_logo(settings.SEXTANT_SITE_LOGO).url if settings.SEXTANT_SITE_LOGO else static("icon.svg")
    return {"name": settings.SEXTANT_SITE_NAME, "sentence": settings.SEXTANT_SITE_SENTENCE, "logo": logo}


@unlimited
@require_safe
def logo_file(request: HttpRequest) -> HttpResponse:
    if not settings.SEXTANT_SITE_LOGO:
        raise Http404("This site has no logo of its own.")
    logo = read_logo(settings.SEXTANT_SITE_LOGO)
    # An SVG that is opened by itself is a page, and could hold a script.
    headers = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"}
    return HttpResponse(logo.content, logo.content_type, headers=headers | {"Cache-Control": "max-age=31536000"})
