"""The REST API, and how often a client may call it."""

from leaderboard.settings import variables

SEXTANT_RATES = {
    "api": variables.rate("SEXTANT_API_RATE", "1800/minute"),
    "submit": variables.rate("SEXTANT_SUBMIT_RATE", "120/hour"),
    "export": variables.rate("SEXTANT_EXPORT_RATE", "120/minute"),
}
# Nothing that the site accepts is large.
DATA_UPLOAD_MAX_MEMORY_SIZE = 2**20
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PAGINATION_CLASS": "leaderboard.web.api.Pagination",
    "DEFAULT_PARSER_CLASSES": ["leaderboard.web.api.JSONParser", "rest_framework.parsers.FormParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_THROTTLE_CLASSES": ["leaderboard.web.throttles.ApiThrottle"],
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
