"""One log, on standard error, as plain text or JSON."""

from typing import Any

from leaderboard.settings import variables

SEXTANT_LOG_FORMAT = variables.choice("SEXTANT_LOG_FORMAT", "plain", "json")
LOGGING_CONFIG = "leaderboard.logs.configure"
LOGGING: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "{asctime} {levelname} {message}", "style": "{", "datefmt": "%H:%M:%S"},
        "json": {"()": "leaderboard.logs.JsonFormatter"},
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": SEXTANT_LOG_FORMAT}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "leaderboard": {"level": "INFO"},
        "django": {"handlers": [], "level": "ERROR"},
        "huggingface_hub": {"level": "ERROR"},
    },
}
