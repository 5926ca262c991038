"""Settings. Every environment variable is optional, and is listed in docs/deploying.md."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import environ
import psutil
from django.core.exceptions import ImproperlyConfigured

from leaderboard.home import prepare_home, stored_secret

env = environ.Env()

SEXTANT_HOME = prepare_home()
SEXTANT_MAX_PARAMETERS = int(env.float("SEXTANT_MAX_BILLION_PARAMETERS", 8) * 10**9)
SEXTANT_EVALUATOR_TIMEOUT = env.float("SEXTANT_EVALUATOR_TIMEOUT", 1800)
SEXTANT_EVALUATOR_MEMORY = env.float("SEXTANT_EVALUATOR_MEMORY_GB", 0) * 10**9 or 0.8 * psutil.virtual_memory().total
SEXTANT_FRONT_SUITE = env.str("SEXTANT_FRONT_SUITE", "quick")
SEXTANT_SANDBOX = env.bool("SEXTANT_SANDBOX", True)
SEXTANT_URL = env.str("SEXTANT_URL", "").rstrip("/")
SEXTANT_SENDS_MAIL = bool(env.str("SEXTANT_EMAIL_URL", ""))
SEXTANT_EMAIL_FROM = DEFAULT_FROM_EMAIL = env.str("SEXTANT_EMAIL_FROM", "sextant@localhost")
SEXTANT_DAILY_QUOTA = env.int("SEXTANT_DAILY_QUOTA", 10)
SEXTANT_LEASE_SECONDS = env.float("SEXTANT_LEASE_SECONDS", 45)
SEXTANT_MODEL_CACHE_BYTES = int(env.float("SEXTANT_MODEL_CACHE_GB", 100) * 10**9)
SEXTANT_ENDPOINT_HOSTS = env.list("SEXTANT_ENDPOINT_HOSTS", default=[])
SEXTANT_HUB_TOKEN = env.str("HF_TOKEN", "")

# A wheel carries these folders inside the package, and a checkout has them beside it.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent
SEXTANT_FIXTURES = Path(env.str("SEXTANT_FIXTURES", "") or _ASSETS / "fixtures")

DEBUG = env.bool("SEXTANT_DEBUG", False)
SECRET_KEY = env.str("SEXTANT_SECRET_KEY", "") or stored_secret(SEXTANT_HOME / "secret-key", 50)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("SEXTANT_ALLOWED_HOSTS", default=[])]

INSTALLED_APPS = [
    "leaderboard.cli",
    "leaderboard.submissions",
    "leaderboard.moderation",
    "leaderboard.results",
    "leaderboard.benchmarks",
    "leaderboard.catalog",
    "leaderboard.accounts",
    "leaderboard.web",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "leaderboard.web.security.content_security_policy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
ROOT_URLCONF = "leaderboard.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["leaderboard.web.templatetags.figures", "leaderboard.web.templatetags.pages"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
TIME_ZONE = "UTC"
USE_I18N = False

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES: dict[str, dict[str, Any]] = {
    "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": SEXTANT_HOME / "sextant.sqlite3"}
}
if _url := env.str("DATABASE_URL", ""):
    if _url.partition("://")[0] not in ("postgres", "postgresql", "sqlite"):
        raise ImproperlyConfigured("DATABASE_URL must look like postgres://user:password@host/name or sqlite:///file.")
    DATABASES["default"] = env.db_url("DATABASE_URL")
# Connecting takes longer than serving a cached page.
DATABASES["default"] |= {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"] == "django.db.backends.sqlite3":
    # Several processes write. Taking the lock up front makes them wait instead of failing.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA journal_mode=WAL",
    }

_IN_MEMORY = "django.core.cache.backends.locmem.LocMemCache"
# Apart, so that browsing many pages cannot push the rate limits' counts out.
CACHES = {
    "default": {"BACKEND": _IN_MEMORY, "OPTIONS": {"MAX_ENTRIES": 100_000}},
    "pages": {"BACKEND": _IN_MEMORY, "LOCATION": "pages", "OPTIONS": {"MAX_ENTRIES": 500}},
}

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_REDIRECT_URL = "submit"
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
if SEXTANT_SENDS_MAIL:
    globals().update(env.email_url("SEXTANT_EMAIL_URL"))
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SIGNUP_FIELDS = ["username*", "password1*", "password2*"]

STATIC_URL = "static/"
STATIC_ROOT = SEXTANT_HOME / "static"
_plotly = find_spec("plotly")
assert _plotly
assert _plotly.origin
STATICFILES_DIRS = [_ASSETS / "static", ("plotly", Path(_plotly.origin).parent / "package_data")]
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "leaderboard.web.storage.CompressChangedStorage"},
}

# Nothing that the site accepts is large.
DATA_UPLOAD_MAX_MEMORY_SIZE = 2**20
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PAGINATION_CLASS": "leaderboard.web.api.Pagination",
    "DEFAULT_PARSER_CLASSES": ["leaderboard.web.api.JSONParser", "rest_framework.parsers.FormParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_THROTTLE_RATES": {"submit": "120/hour"},
    "EXCEPTION_HANDLER": "leaderboard.web.api.handle_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Sextant",
    "DESCRIPTION": "Boards, runs and submissions. Reading needs no token.",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

CELERY_BROKER_URL = env.str("CELERY_BROKER_URL", "")
if CELERY_BROKER_URL:
    CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {"socket_connect_timeout": 2, "max_retries": 0}
else:
    CELERY_BROKER_URL = "filesystem://localhost"
    CELERY_BROKER_TRANSPORT = "leaderboard.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"folder": str(SEXTANT_HOME / "broker"), "polling_interval": 0.25}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_IGNORE_RESULT = True
# A message is only a wake-up call, and the sweeper sends another.
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_REDIRECT_STDOUTS = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {message}", "style": "{", "datefmt": "%H:%M:%S"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "leaderboard": {"level": "INFO"},
        "django": {"handlers": [], "level": "ERROR"},
        "huggingface_hub": {"level": "ERROR"},
    },
}
