"""Outgoing mail, which is off unless a server is named."""

from email.utils import parseaddr
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from leaderboard.settings import variables
from leaderboard.settings.service import SEXTANT_URL

_server = variables.parsed("SEXTANT_EMAIL_URL", environ.Env.email_url_config, "smtp+tls://user:password@host:587") or {}
SEXTANT_SENDS_MAIL = bool(_server)
SEXTANT_EMAIL_FROM = variables.text("SEXTANT_EMAIL_FROM", f"sextant@{urlsplit(SEXTANT_URL).hostname or 'localhost'}")
if variables.text("SEXTANT_EMAIL_FROM") and ("@" not in parseaddr(SEXTANT_EMAIL_FROM)[1] or "\n" in SEXTANT_EMAIL_FROM):
    raise ImproperlyConfigured(f"SEXTANT_EMAIL_FROM must be an email address, not {SEXTANT_EMAIL_FROM!r}.")

DEFAULT_FROM_EMAIL = SEXTANT_EMAIL_FROM
EMAIL_BACKEND = _server.get("EMAIL_BACKEND", "django.core.mail.backends.dummy.EmailBackend")
EMAIL_HOST = _server.get("EMAIL_HOST") or "localhost"
EMAIL_HOST_USER = _server.get("EMAIL_HOST_USER") or ""
EMAIL_HOST_PASSWORD = _server.get("EMAIL_HOST_PASSWORD") or ""
EMAIL_USE_TLS = bool(_server.get("EMAIL_USE_TLS"))
EMAIL_USE_SSL = bool(_server.get("EMAIL_USE_SSL"))
EMAIL_PORT = _server.get("EMAIL_PORT") or (465 if EMAIL_USE_SSL else 587 if EMAIL_USE_TLS else 25)
EMAIL_FILE_PATH = _server.get("EMAIL_FILE_PATH")
EMAIL_TIMEOUT = 10
